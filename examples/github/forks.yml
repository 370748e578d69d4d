# Reviews anyone's pull request, with a workflow that the pull request cannot edit.
#
# This job holds your key and a token that can comment, and the checkout is a stranger's. deepreview only
# reads it. Add no step that builds, installs or runs anything from it.
name: deepreview

on: pull_request_target

permissions:
  contents: read
  pull-requests: write
  security-events: write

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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: change
          persist-credentials: false
          allow-unsafe-pr-checkout: true
      # It runs `deepreview review --cadence all --untrusted --post`, which implies --base-policy.
      - id: review
        uses: OWNER/deepreview@COMMIT
        with:
          working-directory: change
          untrusted: true
          post: true
          reviewers: anthropic:claude-opus-5-6
          args: --max-calls 50 --max-tokens 2000000
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      # Optional: code scanning. Left to itself, the upload would file the alerts under the base branch.
      - if: ${{ !cancelled() && steps.review.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
        with:
          sarif_file: ${{ steps.review.outputs.sarif }}
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
          checkout_path: ${{ github.workspace }}/change
