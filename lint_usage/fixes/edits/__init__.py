"""Builds the edit for each kind of problem, from the fact behind it and the syntax around it."""
