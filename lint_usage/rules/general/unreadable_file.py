"""A file that the analysis needs cannot be read or parsed.

## What it finds
A file that mentions usage or a prompt, or that such code leads to, and that cannot be opened, decoded or parsed, or is
past the limits of size and nesting. The message gives the cause. The rest of the project is still checked.

## Why it matters
Nothing in that file has been checked, and a run that passed over it in silence would look clean.

## Example
```python
def total(usage:
    return usage.input_tokens + usage.output_tokens
```

Use instead:
```python
def total(usage):
    return usage.total_tokens
```

## Fix safety
No fix. Mend the file, or leave it out with `extend-exclude`.
"""
