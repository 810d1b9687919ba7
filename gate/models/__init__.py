"""Pretrained models: fetching them, converting them and running them on a CPU."""

import os

# ONNX Runtime reads this as it is imported. Its own switch comes too late to stop it storing a device id.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
