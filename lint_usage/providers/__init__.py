"""What we know about providers, SDKs and frameworks. Data only: a new dialect, sink or switch is a table entry."""
