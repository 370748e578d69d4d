import pytest

from deepreview.policy.jobs import ADDED_FOLDERS, Jobs
from deepreview.problems import UsageError
from support.workflows import CLEAR, job, step


@pytest.fixture(autouse=True)
def no_added_folders(monkeypatch):
    monkeypatch.delenv(ADDED_FOLDERS, raising=False)


def calls(workflow, job_name=None):
    return step("call", sub_workflow={"workflow_name": workflow, "workflow_job": job_name})


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({".deepwork/jobs/guide/job.yml": "name: guide\nversion: 1.0.0\n"}, "job.yml:2: This job is in the old format"),
        ({".deepwork/jobs/guide/job.yml": "name: guide\nsteps: []\n"}, "old format"),
        ({".deepwork/jobs/guide/job.yml": "# Soon.\n"}, "needs the key 'name'"),
        ({".deepwork/jobs/guide/job.yml": "name: guide\nworkflows: {}"}, "at least one workflow"),
        (job(), "at least one step"),
        (job(step("a"), step("a")), "The step 'a' is repeated"),
        (job(step("a", instructions=" ")), "either 'instructions' or 'sub_workflow'"),
        (job(calls("write") | {"instructions": "Too."}), "not both"),
        (job(step("a", outputs={"pages": {}})), "'pages' is not in 'step_arguments'. Did you mean 'page'?"),
        (job(step("a", output={})), "Did you mean 'outputs'?"),
        (job(step("a"), page={"type": "file"}), "Did you mean 'file_path'?"),
        (job(step("a"), page={"name": "topic"}), "The step argument 'topic' is repeated"),
        (job(step("a"), page={"review": CLEAR | {"review_depth": "light"}}), "Did you mean 'lightweight'?"),
        (job(calls("writ")), "no workflow 'writ'. Did you mean 'write'?"),
    ],
)
def test_a_broken_job_names_its_cause_and_the_others_load(folder, files, cause):
    folder.write(files | job(step("a"), name="other"))
    jobs = Jobs(folder.root)
    [error] = jobs.errors()
    assert (error.job_name, error.job_dir) == ("guide", str(folder.root / ".deepwork/jobs/guide"))
    assert cause in error.error
    assert [loaded.name for loaded in jobs.loaded] == ["other"]
    with pytest.raises(UsageError, match="did not load"):
        jobs.find("guide", "write")


def test_a_loop_across_jobs_is_named(folder):
    folder.write(job(calls("write", "b"), name="a") | job(calls("write", "a"), name="b"))
    jobs = Jobs(folder.root)
    assert "a/write -> b/write -> a/write" in jobs.loop_from(jobs.find("a", None))
    assert [error.job_name for error in jobs.errors()] == ["a", "b"]


def test_two_steps_may_call_one_workflow(folder):
    folder.write(job(calls("part"), calls("part") | {"name": "again"}, workflows={"part": {"steps": [step("a")]}}))
    assert Jobs(folder.root).errors() == []


def test_a_missing_job_of_a_sub_workflow_is_reported(folder):
    folder.write(job(calls("upload", "site")))
    [error] = Jobs(folder.root).errors()
    assert "Unknown job 'site'" in error.error


def test_added_folders_come_after_the_projects_own(folder, monkeypatch):
    added = job(step("theirs")) | job(step("theirs"), name="shared")
    folder.write(job(step("ours")) | {path.replace(".deepwork", ".."): text for path, text in added.items()})
    monkeypatch.setenv(ADDED_FOLDERS, str(folder.scratch / "jobs"))
    jobs = Jobs(folder.root)
    assert [list(jobs.find(name, "write").steps) for name in ("guide", "shared")] == [["ours"], ["theirs"]]
    assert jobs.find("shared", "write").job.folder == folder.scratch / "jobs/shared"


def test_a_copied_job_does_not_take_the_place_of_its_original(folder):
    [copy] = job(step("copied")).values()
    folder.write(job(step("original")) | {".deepwork/jobs/copy/job.yml": copy})
    assert list(Jobs(folder.root).find("guide", "write").steps) == ["original"]
