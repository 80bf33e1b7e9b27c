name: repro gate
description: Fail a pull request whose dependency upgrade breaks your code, and annotate the lines.

inputs:
  file:
    description: The lock or dependency file. By default, the one in the working directory that has changed.
    default: ""
  options:
    description: More options for `repro gate`, such as `--code src --strict`. Quotes group words, and nothing is expanded.
    default: ""
  base:
    description: The branch or commit to compare with. By default, the base of the pull request, merge group or push.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  working-directory:
    description: The project's folder.
    default: .
  python-version:
    description: The Python that runs repro. It must be 3.11 or later, and new enough to parse your code.
    default: 3.x

runs:
  using: composite
  steps:
    # The job's later steps keep the Python that they had.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    # Without -I, a venv.py or pip.py in the pull request would be run.
    - name: Install repro
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/repro-gate"
        "$RUNNER_TEMP/repro-gate/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Check the upgrade
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        FILE: ${{ inputs.file }}
        REPRO_GATE_OPTIONS: ${{ inputs.options }}
      run: |
        "$RUNNER_TEMP/repro-gate/bin/repro" gate --format=github --base="$BASE" --file="$FILE"
