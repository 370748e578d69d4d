# Reviews each pull request, and holds the review there. It needs, in the repository's settings for Actions:
#   the secret ANTHROPIC_API_KEY
#   the variable DEEPREVIEW_SOURCE: what pip installs deepreview from, as git+URL@COMMIT
#
# A fork gets no secret and a read-only token, so its review fails as INCOMPLETE and is not posted.
name: deepreview

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: deepreview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # Before the checkout, so that no file of the change takes part.
      - name: Install deepreview
        env:
          DEEPREVIEW_SOURCE: ${{ vars.DEEPREVIEW_SOURCE }}
        run: |
          python3 -I -m venv "$RUNNER_TEMP/deepreview"
          "$RUNNER_TEMP/deepreview/bin/pip" install --quiet "${DEEPREVIEW_SOURCE:?Set this variable}"
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - id: cache
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/deepreview-cache
          key: deepreview-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: deepreview-${{ github.event.pull_request.number }}-
      - name: Review
        env:
          DEEPREVIEW_REVIEWERS: anthropic:claude-opus-5-6
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
          TRUST: ${{ github.event.pull_request.head.repo.full_name == github.repository && '--base-policy' || '--untrusted' }}
        # With `exec`, no shell that holds the token stays behind.
        run: >
          exec "$RUNNER_TEMP/deepreview/bin/deepreview" review --post --cadence all "$TRUST"
          --cache-dir "$RUNNER_TEMP/deepreview-cache" --format github
      # The answers are paid for, so they are kept whatever the verdict.
      - if: always() && steps.cache.outcome == 'success'
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/deepreview-cache
          key: ${{ steps.cache.outputs.cache-primary-key }}
