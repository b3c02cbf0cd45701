"""Rules about usage in streams."""
