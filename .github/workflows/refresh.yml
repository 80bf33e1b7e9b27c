# Measures the cases on releases that are new since the last run, and reads those releases into the API history.
# It then commits both, and publishes the site.
# In the repository's settings, set the source of Pages to "GitHub Actions".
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
        run: repro matrix --cases "$CASES" --sample new --publish --format markdown >> "$GITHUB_STEP_SUMMARY"
      # A case that meets a fault fails the run, but the other cases' results still go out.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: ${{ env.CASES }}/results/**/*.jsonl
          if-no-files-found: error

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
        run: repro read --into "$API_HISTORY" --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: api-history
          path: ${{ env.API_HISTORY }}/*/*.zip
          if-no-files-found: error

  commit:
    needs: [measure, read]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      pages: read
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
      - name: Check that the API history was only added to
        run: git diff --exit-code -- "$API_HISTORY"
      - run: repro lint --cases "$CASES" --require-results
      # If the branch has moved, the push is refused and the next run measures again.
      - name: Commit the results
        run: |
          git add -- "$CASES/results/*.jsonl" "$API_HISTORY/*.zip"
          if ! git diff --cached --quiet; then
            git config user.name "github-actions[bot]"
            git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
            git commit -m "Publish results for new releases"
            git push
          fi
      - id: pages
        uses: actions/configure-pages@v5
      - name: Build the site
        env:
          BASE_URL: ${{ steps.pages.outputs.base_url }}
        run: repro site --cases "$CASES" --published-only --base-url "$BASE_URL" --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site

  deploy:
    needs: commit
    if: ${{ !cancelled() && needs.commit.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
