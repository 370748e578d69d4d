# Spreads a large review over four machines. Make `verdict` the required check, as a shard gives none.
#
# A fork gets no secret here, so its review fails as INCOMPLETE.
name: deepreview

on: pull_request

permissions:
  contents: read
  pull-requests: read

concurrency:
  group: deepreview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # An answer is used again only for the same reviewer, so both jobs must name the same ones.
  REVIEWERS: anthropic:claude-opus-5-6

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1/4, 2/4, 3/4, 4/4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      # It runs `deepreview review --cadence all --base-policy --shard I/N`.
      - uses: OWNER/deepreview@COMMIT
        with:
          reviewers: ${{ env.REVIEWERS }}
          shard: ${{ matrix.shard }}
          # A shard only reads the open findings from the pull request, so that it asks what the last job would.
          post: true
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  verdict:
    needs: shard
    # A skipped job would count as passed. After a failed shard, this one asks what is still unanswered.
    if: ${{ !cancelled() }}
    permissions:
      contents: read
      pull-requests: write
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - uses: OWNER/deepreview@COMMIT
        with:
          reviewers: ${{ env.REVIEWERS }}
          collect-shards: true
          post: true
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
