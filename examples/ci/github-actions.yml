# Copy this to .github/workflows/bench.yml, and bench.sh to your repository's root. The runner needs `twinbench`.
name: bench
on: [push, pull_request]

permissions:
  contents: read

jobs:
  bench:
    runs-on: self-hosted
    env:
      EARLIER: ${{ github.event.pull_request.base.sha || github.event.before }}
    steps:
      - uses: actions/checkout@v4
      # Earlier builds, for `diff` and `history`.
      - uses: actions/cache/restore@v4
        with:
          path: results
          key: bench-${{ env.EARLIER }}-
          restore-keys: bench-
      - run: ./bench.sh stand/suite.toml "$GITHUB_SHA" "$EARLIER"
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: results
          key: bench-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: bench-${{ github.sha }}-${{ github.run_attempt }}
          path: |
            results/${{ github.sha }}/
            results/history.html
            results/junit.xml
