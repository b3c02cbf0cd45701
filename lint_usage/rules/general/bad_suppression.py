"""A `lint-usage:` comment is malformed, names an unknown rule, or suppresses nothing.

## What it finds
`# lint-usage: ignore[...]` and `# lint-usage: file-ignore[...]` comments that have no effect. Only rules that ran are
judged.

## Why it matters
A stale suppression hides the next real finding on its line, and a misspelt one hides nothing.

## Example
```python
def total(usage):
    return usage.total_tokens  # lint-usage: ignore[LU101] we never cache
```

Use instead:
```python
def total(usage):
    return usage.total_tokens
```

## Fix safety
No fix.
"""
