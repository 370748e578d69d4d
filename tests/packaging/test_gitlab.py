import json
import shutil
import subprocess

import yaml

from support.ci import job_on
from support.sandbox import CHECKOUT, DEEPREVIEW, claim

JOB = yaml.safe_load((CHECKOUT / "examples/gitlab/gitlab-ci.yml").read_text())["deepreview"]
[CACHE] = JOB["cache"]["paths"]


def run_script(job, reviewer, source_project="1"):
    job.add_program(DEEPREVIEW)
    variables = {
        "CI_COMMIT_SHA": job.git("rev-parse", "HEAD"),
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
        "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": source_project,
        "TMPDIR": str(job.home),
        "DEEPREVIEW_REVIEWERS": reviewer.spec,
    }
    script = ["sh", "-e", "-c", "\n".join(JOB["script"])]
    return subprocess.run(script, cwd=job.root, env=job.env | variables, timeout=120).returncode


def test_the_example_reviews_a_shallow_clone_and_carries_its_cache(origin):
    reviewer, first, second = origin.reviewer(claim()), job_on(origin, "1"), job_on(origin, "2")
    assert run_script(first, reviewer) == 1
    issues = json.loads(first.read(JOB["artifacts"]["reports"]["codequality"]))
    assert {issue["location"]["path"] for issue in issues} == {".deepreview", "stats.py"}
    assert any("THE BASE RULE" in prompt for prompt in reviewer.prompts)
    assert not any("later.py" in prompt or "gl-code-quality" in prompt for prompt in reviewer.prompts)

    calls = len(reviewer.prompts)
    shutil.copytree(first.root / CACHE, second.root / CACHE)
    assert run_script(second, reviewer) == 1 and len(reviewer.prompts) == calls


def test_a_fork_runs_no_command(origin):
    job = job_on(origin, "job")
    assert run_script(job, origin.reviewer(), source_project="2") == 0 and not (job.scratch / "ran").exists()


def test_a_committed_cache_is_refused(origin):
    origin.git("checkout", "--quiet", "topic")
    origin.commit({f"{CACHE}answers/planted": "{}"})
    assert run_script(job_on(origin, "job"), origin.reviewer()) == 2
