# Reviews each pull request. Copy it to .github/workflows/, and put the Action's owner and commit in `uses`.
#
# A fork gets no secret here, so its review fails as INCOMPLETE. To review forks too, use forks.yml in its place.
name: deepreview

on: pull_request

permissions:
  contents: read

concurrency:
  group: deepreview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          # The head, and not the merge commit, so that line numbers are those of the pull request.
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      # It runs `deepreview review --cadence all --base-policy`.
      - uses: OWNER/deepreview@COMMIT
        with:
          reviewers: anthropic:claude-opus-5-6
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
