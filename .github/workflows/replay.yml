# Replays the corpus on each pull request. It fails if an entry shows a finding that wavefuzz.toml does not accept, or
# cannot be checked.
name: replay
on:
  pull_request:
permissions:
  contents: read
jobs:
  replay:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      # This repository's entries are those of its faulty kernels, so each is replayed on the correct twin. In your own
      # project the step is: wavefuzz replay corpus --out report
      - name: Replay
        run: |
          status=0
          for folder in corpus/faulty/*; do
            twin=$(basename "$folder")
            until [[ -f kernels/$twin.hip || $twin != *_* ]]; do twin=${twin%_*}; done
            wavefuzz replay "$folder" --target "$twin" --out "report/${folder##*/}" || status=$?
          done
          exit "$status"
      - if: ${{ !cancelled() }}
        run: find report -name summary.md -exec cat {} + >> "$GITHUB_STEP_SUMMARY"
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
