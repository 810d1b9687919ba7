"""Pretrained models: fetching them, converting them and running them on a CPU."""
