"""The one way in which fixing a file fails."""


class LeftAlone(Exception):
    """A file keeps its contents. The message completes "not fixed, because ..."."""
