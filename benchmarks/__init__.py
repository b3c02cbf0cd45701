"""Accuracy and speed beside the peers, on pinned releases from PyPI."""
