#!/usr/bin/env bash
# Gives a detached, shallow checkout its history and origin/$BASE, so that there is a merge base.
set -euo pipefail

fail() {
  echo "::error title=deepreview::$1"
  exit 2
}

head=$(git rev-parse --verify --quiet HEAD) || fail "There is no repository here. Run actions/checkout first."
git check-ref-format "refs/heads/$BASE" || fail "The input 'base' must be a branch, or the full id of a commit."

source="refs/heads/$BASE"
if [[ $BASE =~ ^[0-9a-f]{40,64}$ ]]; then source=$BASE; fi
wanted=("+$source:refs/remotes/origin/$BASE")
if [[ $(git rev-parse --is-shallow-repository) == true ]]; then wanted+=("$head" --unshallow); fi

if [[ -n $TOKEN ]]; then
  # The empty value clears the header that actions/checkout may have left, as GitHub refuses two.
  header="http.$GITHUB_SERVER_URL/.extraheader"
  login=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
  export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0=
  export GIT_CONFIG_KEY_1=$header GIT_CONFIG_VALUE_1="Authorization: Basic $login"
fi
git fetch --quiet --no-tags --no-recurse-submodules origin "${wanted[@]}" ||
  fail "The base could not be fetched. Check the input 'base', and that the job has 'contents: read'."

# Under pull_request_target the default checkout is the base, in which there would be nothing to review.
if [[ -n $PULL_REQUEST_HEAD ]] && ! git merge-base --is-ancestor "$PULL_REQUEST_HEAD" HEAD 2>/dev/null; then
  fail "The checkout does not hold this pull request. Set the 'ref' of actions/checkout to its head."
fi
