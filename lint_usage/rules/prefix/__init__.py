"""Rules about the cached prefix of a request."""
