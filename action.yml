name: deepreview
description: An independent review of a pull request, judged by the base branch's policy.
branding: { icon: eye, color: purple }

inputs:
  reviewers:
    description: Reviewers, separated by commas or lines, such as anthropic:MODEL. By default, those of the config.
  adversaries:
    description: Reviewers that are told to try to break the change.
  command:
    description: '`review`, or `check` for only the exact checks, which need no model.'
    default: review
  base:
    description: The branch, or the full id of the commit, to compare with and to read the policy from.
    default: ${{ github.base_ref || github.event.merge_group.base_sha || github.event.repository.default_branch }}
  untrusted:
    description: With `true`, no command of the project runs and no reviewer gets a shell. By default, true for a fork.
    default: ${{ github.event.pull_request != null && github.event.pull_request.head.repo.full_name != github.repository }}
  post:
    description: >-
      With `true`, hold the review in the pull request: a summary, a thread for each finding, and dismissals.
      The job needs `pull-requests: write`.
    default: "false"
  args:
    description: More options, quoted as in a shell, such as `--fail-on concern --max-calls 50`. Nothing is expanded.
  shard:
    description: I/N. Answer only that share of the tasks, and hand the answers to a later job.
  collect-shards:
    description: With `true`, start from the answers of this run's shards.
    default: "false"
  working-directory:
    description: Where the repository is checked out.
    default: .
  token:
    description: Used to fetch the base branch and, with `post`, to comment. It reaches no reviewer.
    default: ${{ github.token }}

outputs:
  verdict:
    description: APPROVE, CONCERN, REQUEST_CHANGES or INCOMPLETE. Empty for a shard, or with nothing to review.
    value: ${{ steps.review.outputs.verdict }}
  json:
    description: The path of the result as JSON.
    value: ${{ steps.review.outputs.json }}
  markdown:
    description: The path of the report.
    value: ${{ steps.review.outputs.markdown }}
  sarif:
    description: The path of the result as SARIF.
    value: ${{ steps.review.outputs.sarif }}

# All of ours lies under RUNNER_TEMP, where a pull request can plant nothing.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.11"
        update-environment: false

    - name: Install deepreview
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        mkdir -p deepreview/cache deepreview/shards
        if [[ ! -x deepreview/venv/bin/deepreview ]]; then
          "$PYTHON" -I -m venv deepreview/venv
          deepreview/venv/bin/pip install --quiet --no-compile --disable-pip-version-check "$GITHUB_ACTION_PATH"
        fi

    - name: Fetch the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        TOKEN: ${{ inputs.token }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
      run: bash "$GITHUB_ACTION_PATH/action/fetch-base.sh"

    # One cache for each pull request, since it holds the findings that are still open.
    - id: restore
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/deepreview/cache
        key: deepreview-${{ inputs.command }}-${{ github.event.pull_request.number || github.ref }}:${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}
        restore-keys: "deepreview-${{ inputs.command }}-${{ github.event.pull_request.number || github.ref }}:"

    - if: inputs.collect-shards == 'true'
      uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
      with:
        pattern: deepreview-shard-*
        path: ${{ runner.temp }}/deepreview/shards
        merge-multiple: true

    - name: Take the shards' answers
      if: inputs.collect-shards == 'true'
      shell: bash
      working-directory: ${{ runner.temp }}/deepreview
      run: |
        shopt -s nullglob
        for archive in shards/*.tar; do tar -xf "$archive" -C cache; done

    - id: review
      name: Review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_REVIEWERS: ${{ inputs.reviewers }}
        INPUT_ADVERSARIES: ${{ inputs.adversaries }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_UNTRUSTED: ${{ inputs.untrusted }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_POST: ${{ inputs.post }}
        # A merge queue or a push has no pull request to post in.
        INPUT_TOKEN: ${{ inputs.post != 'false' && github.event.pull_request != null && inputs.token || '' }}
        INPUT_ARGS: ${{ inputs.args }}
      run: exec "$RUNNER_TEMP/deepreview/venv/bin/python" -I "$GITHUB_ACTION_PATH/action/review.py"

    # The answers are paid for, so they are kept whatever the verdict.
    - if: always() && steps.review.outcome != 'skipped' && inputs.shard == ''
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/deepreview/cache
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - id: pack
      name: Pack this shard's answers
      if: always() && steps.review.outcome != 'skipped' && inputs.shard != ''
      shell: bash
      working-directory: ${{ runner.temp }}/deepreview
      env:
        SHARD: ${{ inputs.shard }}
      run: |
        name="deepreview-shard-${SHARD//[^0-9]/-}"
        tar -cf "shards/$name.tar" -C cache .
        echo "name=$name" >>"$GITHUB_OUTPUT"

    - if: always() && steps.pack.outcome == 'success'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.pack.outputs.name }}
        path: ${{ runner.temp }}/deepreview/shards/${{ steps.pack.outputs.name }}.tar
        overwrite: true
        retention-days: 7
