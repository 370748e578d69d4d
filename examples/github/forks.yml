# Reviews anyone's pull request, with a workflow that the pull request cannot edit.
#
# This job holds your key, and the checkout is a stranger's. deepreview only reads it. Add no step that builds,
# installs or runs anything from it.
name: deepreview

on: pull_request_target

permissions:
  contents: read

concurrency:
  group: deepreview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Give this environment required reviewers, and no stranger spends your budget unasked.
    environment: deepreview
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: change
          persist-credentials: false
          allow-unsafe-pr-checkout: true
      # It runs `deepreview review --cadence all --untrusted`, which implies --base-policy.
      - uses: OWNER/deepreview@COMMIT
        with:
          working-directory: change
          untrusted: true
          reviewers: anthropic:claude-opus-5-6
          args: --max-calls 50 --max-tokens 2000000
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
