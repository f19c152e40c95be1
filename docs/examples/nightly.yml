# Copy to .github/workflows/, and set the repository variable TOSAFUZZ_GIT_URL
# to the URL that tosafuzz is cloned from, with @TAG after it to pin a version.
name: tosafuzz nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would each save a corpus that lacks the other's findings.
concurrency:
  group: tosafuzz-nightly

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      # A release number, or the path of an mlir-opt that a step of yours builds or downloads.
      MLIR_OPT: "22"
    steps:
      - uses: actions/checkout@v5 # for tosafuzz.toml and your seeds

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install tosafuzz
        env:
          GIT_URL: ${{ vars.TOSAFUZZ_GIT_URL }}
        run: python -m pip install "git+${GIT_URL:?set the variable TOSAFUZZ_GIT_URL}"

      - name: Restore the corpus
        id: restore
        uses: actions/cache/restore@v5
        with:
          path: findings
          key: tosafuzz-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tosafuzz-

      - name: Replay, then fuzz
        timeout-minutes: 45 # short of the job's limit, so that the steps below still run
        run: tosafuzz run --corpus findings --mlir-opt "$MLIR_OPT" --time 30m --fail-on-new

      - name: Save the corpus
        if: always() && steps.restore.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: findings
          key: ${{ steps.restore.outputs.cache-primary-key }}

      - name: Write the report
        if: always() && steps.restore.outcome == 'success'
        run: >-
          tosafuzz report --corpus findings
          --html report.html --junit junit.xml --markdown "$GITHUB_STEP_SUMMARY"

      - name: Publish the report and a copy of the corpus
        if: always() && steps.restore.outcome == 'success'
        uses: actions/upload-artifact@v6
        with:
          name: tosafuzz-${{ github.run_attempt }}
          path: |
            report.html
            junit.xml
            findings
            !findings/cache
