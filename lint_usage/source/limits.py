"""How large and how deeply nested the code may be."""

from __future__ import annotations

MEGABYTE = 1_000_000
MAX_MODULE_BYTES = 50 * MEGABYTE
#: Most of a large notebook is its outputs.
MAX_NOTEBOOK_BYTES = 250 * MEGABYTE
