# Reviews each pull request on Gitea or Forgejo, and holds the review there. The runner needs Python 3.11 or later.
# It needs, in the repository's settings for Actions:
#   the secret ANTHROPIC_API_KEY
#   the secret DEEPREVIEW_TOKEN: the token of a bot account that may write to the repository
#   the variable DEEPREVIEW_SOURCE: what pip installs deepreview from, as git+URL@COMMIT
#
# A fork gets no secret, so its job fails before any review.
name: deepreview

on: pull_request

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
      - uses: actions/checkout@11d5960a326750d5838078e36cf38b85af677262 # v4.4.0
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - id: cache
        uses: actions/cache/restore@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
        with:
          path: ${{ runner.temp }}/deepreview-cache
          key: deepreview-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: deepreview-${{ github.event.pull_request.number }}-
      - name: Review
        env:
          DEEPREVIEW_REVIEWERS: anthropic:claude-opus-5-6
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GITEA_TOKEN: ${{ secrets.DEEPREVIEW_TOKEN }}
          TRUST: ${{ github.event.pull_request.head.repo.full_name == github.repository && '--base-policy' || '--untrusted' }}
        # With `exec`, no shell that holds the token stays behind.
        run: >
          exec "$RUNNER_TEMP/deepreview/bin/deepreview" review --post --cadence all "$TRUST"
          --cache-dir "$RUNNER_TEMP/deepreview-cache"
      # The answers are paid for, so they are kept whatever the verdict.
      - if: always() && steps.cache.outcome == 'success'
        uses: actions/cache/save@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
        with:
          path: ${{ runner.temp }}/deepreview-cache
          key: ${{ steps.cache.outputs.cache-primary-key }}
