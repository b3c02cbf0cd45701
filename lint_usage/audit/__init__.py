"""`lint-usage audit`: the findings by consequence, what was looked at, and what both mean for logged traffic."""
