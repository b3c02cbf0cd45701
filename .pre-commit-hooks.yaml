- id: lint-usage
  name: lint-usage
  description: Find code that miscounts LLM tokens or breaks prompt caching.
  entry: lint-usage check --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: lint-usage-fix
  name: lint-usage (fix)
  description: Apply the safe fixes of lint-usage, and report what is left.
  entry: lint-usage check --force-exclude --fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
