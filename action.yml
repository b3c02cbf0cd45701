name: lint-usage
description: Find Python code that miscounts LLM tokens or breaks prompt caching.
branding:
  icon: dollar-sign
  color: orange

inputs:
  paths:
    description: Files and folders to check, one on each line.
    default: .
  since:
    description: Report only findings that touch a line changed since this git ref. Needs the whole history.
    default: ""
  sarif-file:
    description: Write SARIF to this file, in place of annotations.
    default: ""
  args:
    description: More flags for `lint-usage check`, separated by spaces.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.14"
        # The job's own steps keep the Python that they had.
        update-environment: false
    - name: Run lint-usage
      shell: bash
      # Inputs go through the environment, so that the shell never reads them as code.
      env:
        PIPX_DEFAULT_PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        SINCE: ${{ inputs.since }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        ARGS: ${{ inputs.args }}
      run: |
        flags=(--output-format github)
        if [ -n "$SARIF_FILE" ]; then flags=(--output-format sarif --output-file "$SARIF_FILE"); fi
        if [ -n "$SINCE" ]; then flags+=(--since "$SINCE"); fi
        read -r -a extra <<< "${ARGS//$'\n'/ }"
        paths=()
        while IFS= read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "$PATHS"
        pipx run --spec "$GITHUB_ACTION_PATH" lint-usage check "${flags[@]}" "${extra[@]}" -- "${paths[@]}"
