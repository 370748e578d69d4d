# Reviews each pull request. Copy it to .github/workflows/, and put the Action's owner and commit in `uses`.
#
# A fork gets no secret and a read-only token here, so its review fails as INCOMPLETE and is not posted.
# To review forks too, use forks.yml in its place.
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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          # The head, and not the merge commit, so that line numbers are those of the pull request.
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      # It runs `deepreview review --cadence all --base-policy --post`, and keeps the cache between pushes.
      - uses: OWNER/deepreview@COMMIT
        with:
          post: true
          reviewers: anthropic:claude-opus-5-6
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
