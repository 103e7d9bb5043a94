# A campaign in four shards. Each starts from last night's corpus, and the merge saves the next.
name: nightly
on:
  schedule:
    - cron: 17 2 * * *
  workflow_dispatch:
permissions:
  contents: read
concurrency: nightly
env:
  CONFIG: .github/wavefuzz.toml
  # Apart from the entries under version control, which a cache would bring back after they were deleted.
  CORPUS: nightly-corpus
  SHARDS: 4
defaults:
  run:
    shell: bash
jobs:
  shard:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.CORPUS }}
          key: wavefuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: wavefuzz-corpus-
      # Whatever a shard finds or fails at, the merge reports.
      - name: Fuzz
        continue-on-error: true
        timeout-minutes: 110
        env:
          SHARD: ${{ matrix.shard }}
        run: exec wavefuzz campaign "$CONFIG" --shard "$SHARD/$SHARDS" -j "$(nproc)" --corpus "$CORPUS" --out shard
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 60
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.CORPUS }}
          key: wavefuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: wavefuzz-corpus-
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - name: Merge
        run: |
          mkdir -p shards
          wavefuzz merge shards --shards "$SHARDS" --corpus "$CORPUS" --out report
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: ${{ env.CORPUS }}
          key: wavefuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          overwrite: true
          path: |
            report
            ${{ env.CORPUS }}
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: report/findings.sarif
          category: wavefuzz
