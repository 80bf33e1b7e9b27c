- id: repro-gate
  name: repro gate
  description: Refuse a dependency upgrade that breaks your code.
  entry: repro gate
  language: python
  pass_filenames: false
  files: |
    (?x)(^|/)(
      (uv|poetry|pdm|Pipfile|pixi)\.lock | pylock\.toml | conda-lock\.yml
      | [^/]*(requirements|constraints)[^/]*\.(txt|in) | requirements/.*
      | (pyproject|pixi)\.toml | Pipfile | setup\.cfg | environment\.ya?ml
    )$
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
