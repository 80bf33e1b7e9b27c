# Extends the cases, the API history and the grids to the releases that are new, and proposes that in one pull request.
# In the repository's settings, allow GitHub Actions to create pull requests.
name: Refresh

on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: refresh

env:
  CASES: cases
  API_HISTORY: registry/api/data

jobs:
  # It runs packages that were released only hours ago, so it holds no token that can write.
  measure:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    permissions:
      contents: read
    env:
      REPRO_DISK_BUDGET: 20GB
    steps:
      - name: Make room for torch, at 5 GB a build
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/share/swift /usr/local/.ghcup
          df -h .
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install .
      - name: Measure new releases, and report changed outcomes
        # The job's own limit would cancel the upload too, and lose all that was measured.
        timeout-minutes: 230
        shell: bash
        run: repro matrix --cases "$CASES" --sample new --publish --format markdown | tee "$RUNNER_TEMP/cases.md"
      # A matrix publishes only at its end. This resumes from the stored probes, so a long backlog shrinks each day.
      - name: Publish the cases that can still be finished
        if: ${{ failure() }}
        timeout-minutes: 50
        run: |
          for case in "$CASES"/*.py; do
            repro matrix "$case" --cases "$CASES" --sample new --publish || echo "$case is unfinished."
          done
      # A case that meets a fault fails the run, but the other cases' results still go out.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: ${{ env.CASES }}/results/**/*.jsonl
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: summary-cases
          path: ${{ runner.temp }}/cases.md

  read:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Only the newest Python can parse all that new releases may be written in.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - run: python -m pip install .
      - name: Read new releases
        shell: bash
        run: repro read --into "$API_HISTORY" --format markdown | tee "$RUNNER_TEMP/api-history.md"
      - uses: actions/upload-artifact@v4
        with:
          name: api-history
          path: ${{ env.API_HISTORY }}/*/*.zip
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: summary-api-history
          path: ${{ runner.temp }}/api-history.md

  # Like `measure`, it holds no token that can write. It follows `read`, which tells it where to look.
  grids:
    needs: read
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    permissions:
      contents: read
    env:
      REPRO_DISK_BUDGET: 30GB
    steps:
      - name: Make room for torch, at 5 GB a build
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/share/swift /usr/local/.ghcup
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        if: ${{ needs.read.result == 'success' }}
        with:
          name: api-history
          path: ${{ env.API_HISTORY }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install .
      # Each grid is published as it is finished.
      - name: Extend the grids
        timeout-minutes: 280
        shell: bash
        run: repro grid --cases "$CASES" --run --publish --format markdown | tee "$RUNNER_TEMP/grids.md"
      - id: upload
        uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: grids
          path: ${{ env.CASES }}/grids/results/*.json*
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: summary-grids
          path: ${{ runner.temp }}/grids.md
    outputs:
      artifact: ${{ steps.upload.outputs.artifact-id }}

  propose:
    needs: [measure, read, grids]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install .
      - uses: actions/download-artifact@v5
        with:
          name: results
          path: ${{ env.CASES }}/results
      - uses: actions/download-artifact@v5
        if: ${{ needs.read.result == 'success' }}
        with:
          name: api-history
          path: ${{ env.API_HISTORY }}
      - uses: actions/download-artifact@v5
        if: ${{ needs.grids.outputs.artifact }}
        with:
          name: grids
          path: ${{ env.CASES }}/grids/results
      - uses: actions/download-artifact@v5
        with:
          pattern: summary-*
          merge-multiple: true
          path: ${{ runner.temp }}/summaries
      - name: Check that the API history was only added to
        run: git diff --exit-code -- "$API_HISTORY"
      - run: repro lint --cases "$CASES" --require-results
      # Each run starts from the default branch, so it holds all that an open pull request does, and replaces it.
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git ls-files -z --others --modified -- "$CASES/results/*.jsonl" "$CASES/grids/results/*.json" \
            "$CASES/grids/results/*.jsonl" "$API_HISTORY/*.zip" | xargs -0 --no-run-if-empty git add --
          if git diff --cached --quiet; then exit 0; fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          title="Publish results for new releases"
          git commit -m "$title"
          git push --force origin HEAD:refs/heads/refresh

          # The folded timelines would not fit in a description.
          body=$RUNNER_TEMP/body.md
          for part in "cases:Cases" "grids:Grids" "api-history:API history"; do
            summary=$RUNNER_TEMP/summaries/${part%%:*}.md
            printf '\n## %s\n\n' "${part#*:}"
            if [ -s "$summary" ]; then sed '/^<details>/,$d' "$summary" | head -c 20000; else echo "This part did not finish."; fi
          done > "$body"
          number=$(gh pr list --head refresh --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$body"
          else
            gh pr create --head refresh --title "$title" --body-file "$body"
          fi
