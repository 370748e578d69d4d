# Both read the index themselves, and are verbose so that a warning which stops no commit is still seen.
# Neither is for pre-merge-commit: git has not recorded the other parent by then, so all its work would count as new.
- id: deepreview-check
  name: deepreview check
  description: The exact checks on what this commit brings in. Calls no model.
  entry: deepreview check --scope staged
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: deepreview
  name: deepreview
  description: The full review of this commit. Calls your models, so it takes time and may cost money.
  entry: deepreview review --scope staged
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
