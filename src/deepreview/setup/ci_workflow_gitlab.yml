# Reviews each merge request, and holds the review there. It needs these CI/CD variables, none of them protected:
#   ANTHROPIC_API_KEY   masked
#   GITLAB_TOKEN        masked: a project access token with the role Developer and the scope api
#   DEEPREVIEW_SOURCE   what pip installs deepreview from, as git+URL@COMMIT

# One pipeline for each push. Without this, the project's other jobs would run in a second one, and a merge
# request would show only the result of the review.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

deepreview:
  image: python:3.11
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    DEEPREVIEW_REVIEWERS: anthropic:claude-opus-5-6
  before_script:
    - pip install --quiet "${DEEPREVIEW_SOURCE:?Set this CI/CD variable}"
  script:
    # The checkout is detached and shallow, and lacks the target branch.
    - base="$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - if [ "$(git rev-parse --is-shallow-repository)" = true ]; then git fetch --quiet --unshallow origin "$CI_COMMIT_SHA"; fi
    - git fetch --quiet --no-tags origin "+refs/heads/$base:refs/remotes/origin/$base"
    - trust=--base-policy
    - if [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then trust=--untrusted; fi
    # A fork's pipeline has no token, and a merge train's commit is not the merge request's.
    - post=
    - if [ -n "$GITLAB_TOKEN" ] && [ "$CI_MERGE_REQUEST_EVENT_TYPE" != merge_train ]; then post=--post; fi
    # Written inside the checkout, the report would be part of the change.
    - report=$(mktemp) status=0
    - >
      deepreview review --base "origin/$base" --cadence all "$trust" $post
      --cache-dir .deepreview-cache --format gitlab > "$report" || status=$?
    - install -m 644 "$report" gl-code-quality-report.json
    - exit "$status"
  # GitLab caches only what is inside the checkout. deepreview refuses a cache folder that holds a committed file.
  cache:
    key: deepreview-$CI_MERGE_REQUEST_IID
    paths: [.deepreview-cache/]
    when: always
  artifacts:
    when: always
    paths: [.deep-review/reports/]
    reports:
      codequality: gl-code-quality-report.json

# A merge request shows what its report has beyond the target branch's, so that branch needs an empty one.
deepreview-baseline:
  image: python:3.11
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - echo '[]' > gl-code-quality-report.json
  artifacts:
    reports:
      codequality: gl-code-quality-report.json
