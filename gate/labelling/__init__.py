"""Labelling in a spreadsheet: `gate export` and `gate label`."""
