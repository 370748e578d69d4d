"""Whose work a file holds, on real repositories. Each story gives the lines that the agent removed and added."""

import shutil
import subprocess

import pytest

from deepreview.conversation.agent_work import AgentWork
from deepreview.problems import UsageError
from deepreview.system.git import find_repository

LONG = "".join(f"line {number}\n" for number in range(20))
USER = "sed -i 's/line 2$/user/' a.txt"
AGENT = "sed -i 's/line 3$/agent/' a.txt"
COMMIT = "git add -A && git commit -qm Work"
OWN_EDIT = {"a.txt": ["-line 3", "+agent"]}


class Conversation:
    def __init__(self, repo):
        self.repo, self.authorship, self.agent_files = repo, None, []

    def _shell(self, script):
        subprocess.run(["bash", "-ec", script], cwd=self.repo.root, env=self.repo.env, check=True)
        return AgentWork(find_repository(self.repo.root), self.authorship)

    def user(self, script=""):
        work = self._shell(script)
        work.credit_user(self.agent_files)
        self.authorship = work.authorship
        return self

    def agent(self, script):
        work = self._shell(script)
        work.credit_agent()
        files = work.files()
        self.agent_files = [file.path for file in files]
        return {file.path: list(edited_lines(file)) for file in files}


def edited_lines(file):
    for edit in file.edits:
        yield from (f"-{line}" for line in file.old_lines[edit.old_start : edit.old_end])
        yield from (f"+{line}" for line in file.new_lines[edit.new_start : edit.new_end])


@pytest.fixture
def conversation(repo):
    """`topic` tracks `upstream`, which is ahead of it. `other` is someone's unrelated branch."""
    for name in ("mkdir", "rm", "basename"):
        repo.add_program(shutil.which(name))
    repo.land({"a.txt": LONG, ".gitignore": "build/\n"})
    repo.git("checkout", "-qb", "other")
    repo.commit({"theirs.txt": "theirs\n", ".gitignore": "", "a.txt": LONG.replace("line 3\n", "other\n")})
    repo.git("checkout", "-qb", "upstream", "main")
    repo.commit({"pulled.txt": "pulled\n", "a.txt": LONG.replace("line 15", "pulled")})
    repo.git("checkout", "-q", "topic")
    repo.git("branch", "--set-upstream-to", "upstream")
    return Conversation(repo)


@pytest.mark.parametrize(
    "user, agent",
    [
        (USER, "true"),
        ("", "git checkout -q other"),
        ("", "git checkout -q --detach other"),
        ("", "git pull -q --ff-only"),
        ("", "git reset -q --hard upstream"),
        ("", "git merge -q --no-ff --no-commit upstream"),
        ("mkdir build; echo x > build/out; touch -d yesterday build/out", "git checkout -q other"),
        (f"{USER}; {COMMIT}", "git pull -q --rebase"),
        (f"{USER}; {COMMIT}", "git pull -q --no-rebase --no-edit"),
        (f"{USER}; {COMMIT}", "git commit -q --amend -m Reworded"),
        (f"{USER}; {COMMIT}; echo x > x; {COMMIT}", f"git reset -q --soft main; {COMMIT}"),
        (f"{USER}; echo note > note.txt", COMMIT),
        (USER, "git stash -q"),
        (USER, "git pull -q --rebase --autostash"),
        (f"{USER}; git stash -q", "git stash pop -q"),
        ("echo KEY=1 > .env; printf '\\0' > blank.bin", COMMIT),
        ("", f"{AGENT}; git stash -q"),
        ("", f"{AGENT}; {COMMIT}; git revert --no-edit HEAD"),
        ("", f"{AGENT}; {COMMIT}; git reset -q --hard HEAD~"),
    ],
)
def test_none_of_this_is_the_agents_work(conversation, user, agent):
    assert conversation.user(user).agent(agent) == {}


@pytest.mark.parametrize(
    "user, agent",
    [
        ("", AGENT),
        ("echo note > note.txt", f"{AGENT}; git commit -qam Work"),
        (USER, AGENT),
        (USER, f"{AGENT}; {COMMIT}"),
        (USER, f"git stash -q; {AGENT}"),
        (f"{USER}; {COMMIT}", f"{AGENT}; git commit -qa --amend --no-edit"),
        (f"{USER}; {COMMIT}", f"{AGENT}; git commit -qa --fixup HEAD; GIT_EDITOR=: git rebase -qi --autosquash main"),
        (f"{USER}; {COMMIT}", f"{AGENT}; {COMMIT}; git pull -q --rebase"),
        (USER, f"{AGENT}; {COMMIT}; git pull -q --no-rebase --no-edit"),
        ("", f"git pull -q --ff-only; {AGENT}"),
        ("", f"git checkout -qb fresh upstream; {AGENT}; {COMMIT}"),
        ("", f"{AGENT}; {COMMIT}; git checkout -q other; git checkout -q topic"),
        ("", f"{AGENT}; {COMMIT}; git checkout -q upstream; git merge -q --no-edit topic"),
        ("", f"{AGENT}; {COMMIT}; git reset -q HEAD~"),
        ("", f"git merge -q --no-ff --no-commit upstream; {AGENT}; {COMMIT}"),
        (
            "git config log.showRoot false; git config diff.renames copies; git config color.ui always",
            f"{AGENT}; {COMMIT}",
        ),
    ],
)
def test_only_the_agents_line_is_its_work(conversation, user, agent):
    assert conversation.user(user).agent(agent) == OWN_EDIT


def test_resolving_a_conflict_is_the_agents_work(conversation):
    conversation.user(f"sed -i 's/line 3$/user/' a.txt; {COMMIT}")
    resolve = "git merge -q other || git checkout -q --ours a.txt; sed -i 's/^user/both/' a.txt"
    assert conversation.agent(f"{resolve}; {COMMIT}") == {"a.txt": ["-user", "+both"]}


def test_what_the_user_does_between_turns_is_left_out(conversation):
    assert conversation.user().agent(f"{AGENT}; {COMMIT}") == OWN_EDIT
    conversation.user(f"echo one > one.txt; {COMMIT}; echo two > two.txt")
    assert conversation.agent("echo three >> two.txt") == OWN_EDIT | {"two.txt": ["+three"]}


def test_new_deleted_and_renamed_files_count_and_git_is_only_read(conversation):
    conversation.user(USER)._shell("git mv README.md NOTES.md; git commit -qm Move; rm .gitignore; echo x > 'new é'")
    git = conversation.repo.root / ".git"
    before = {path: path.stat().st_mtime_ns for path in git.rglob("*")}
    assert conversation.agent("true") == {"NOTES.md": [], ".gitignore": ["-build/"], "new é": ["+x"]}
    conversation.user()
    assert before == {path: path.stat().st_mtime_ns for path in git.rglob("*")}


def test_the_first_commit_of_a_repository(folder):
    folder.git("init", "--quiet")
    assert Conversation(folder).user("echo u > u").agent(f"echo a > a; {COMMIT}") == {"a": ["+a"]}


def test_a_secret_of_the_user_is_not_copied(conversation):
    assert not conversation.user("echo KEY=1 > .env").authorship.unfinished[".env"].on_disk.data


def test_without_a_reflog_a_commit_is_not_passed_over_in_silence(conversation):
    shutil.rmtree(conversation.repo.root / ".git/logs")
    conversation.user("git config core.logAllRefUpdates false")
    with pytest.raises(UsageError, match="no reflog"):
        conversation.agent(f"{AGENT}; {COMMIT}")
