import os

import pytest

from deepreview.evaluation.cases import Case
from deepreview.evaluation.scratch import ScratchSpace
from deepreview.model.change import FileChange
from deepreview.problems import UsageError
from deepreview.system.blob import Blob, link_blob
from deepreview.system.git import find_repository
from deepreview.system.tree import Tree

TEXT = Blob("text", "digest", 2, b"x\n")


def case_of(repo, *files):
    project = Tree.at_commit(find_repository(repo.root), "HEAD")
    return Case(name="case", description="", files=files, load_project=lambda: project)


def test_files_arrive_as_they_were_committed(repo):
    repo.write({"run me.sh": "echo\r\n", "é/ignored.log": "kept\n"})
    (repo.root / "run me.sh").chmod(0o755)
    (repo.root / "link").symlink_to("run me.sh")
    repo.commit()
    repo.write({".gitignore": "*.log\n", ".gitattributes": "* text=auto eol=lf\n"})
    repo.git("add", ".gitignore", ".gitattributes")
    repo.git("commit", "--message", "Settings")
    with ScratchSpace(lambda: False) as space, space.repository(case_of(repo, FileChange("a.py", None, TEXT))) as root:
        assert repo.git("-C", root, "rev-parse", "main^{tree}") == repo.git("rev-parse", "HEAD^{tree}")
        assert repo.git("-C", root, "diff", "--name-status", "main") == "A\ta.py"
    assert not root.parent.exists()


def test_no_path_leads_out_of_the_scratch_repository(repo):
    way_out = FileChange("out", None, link_blob(os.fsencode(repo.home)))
    for path in ("../beside.py", ".git/config", "out/planted.py"):
        case = case_of(repo, way_out, FileChange(path, None, TEXT))
        with pytest.raises(UsageError, match="leads out"), ScratchSpace(lambda: False).repository(case):
            pass
    assert not (repo.home / "planted.py").exists()
