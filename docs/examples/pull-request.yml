# Copy to .github/workflows/ in a repository that holds LLVM, and set the repository variable
# TOSAFUZZ_GIT_URL to the URL that tosafuzz is cloned from, with @TAG after it to pin a version.
# It builds mlir-opt before and after the change, and fails only on what the change broke.
name: tosafuzz pull request

on:
  pull_request:
    paths:
      - "mlir/**/Tosa*/**"

permissions:
  contents: read

concurrency:
  group: tosafuzz-${{ github.ref }}
  cancel-in-progress: true

jobs:
  fuzz:
    runs-on: ubuntu-latest # a larger runner, or a compiler cache, saves most of the build's time
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # the merge commit, and the target branch as its first parent

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install tosafuzz
        env:
          GIT_URL: ${{ vars.TOSAFUZZ_GIT_URL }}
        run: python -m pip install "git+${GIT_URL:?set the variable TOSAFUZZ_GIT_URL}"

      - name: Build before and after the change
        run: |
          build() {
            git checkout --quiet "$2"
            cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
              -DLLVM_ENABLE_PROJECTS=mlir -DLLVM_TARGETS_TO_BUILD=host -DLLVM_ENABLE_ASSERTIONS=ON
            ninja -C build mlir-opt mlir-runner mlir_c_runner_utils mlir_runner_utils
            mkdir -p "$1/bin" "$1/lib"
            cp build/bin/mlir-opt build/bin/mlir-runner "$1/bin"
            cp -P build/lib/libmlir_*.so* "$1/lib"
          }
          build before "$GITHUB_SHA^"
          build after "$GITHUB_SHA"

      - name: Fuzz the change
        id: fuzz
        run: >-
          tosafuzz run --corpus findings --time 2m --fail-on-new
          --mlir-opt after=after/bin/mlir-opt --baseline before=before/bin/mlir-opt

      - name: Write the report
        if: failure() && steps.fuzz.outcome == 'failure'
        run: tosafuzz report --corpus findings --html report.html --markdown "$GITHUB_STEP_SUMMARY"

      - name: Publish the report and the reduced cases
        if: failure() && steps.fuzz.outcome == 'failure'
        uses: actions/upload-artifact@v6
        with:
          name: tosafuzz-${{ github.run_attempt }}
          path: |
            report.html
            findings
            !findings/cache
