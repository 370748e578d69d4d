"""Any program as a reviewer: the prompt on standard input, the answer on standard output."""

import os
import shlex
import shutil

from deepreview.problems import UsageError
from deepreview.reviewers.child import exit_message, run_reviewer
from deepreview.reviewers.protocol import Readiness, Reply, Request, ReviewerError
from deepreview.text.secrets import without_credentials
from deepreview.text.strings import one_line


class Command:
    def __init__(self, line: str) -> None:
        try:
            self._words = shlex.split(line)
        except ValueError as error:
            raise UsageError(f"The reviewer 'command:{one_line(line, 200)}' cannot be read: {error}.") from None
        if not self._words[0] or "\0" in line:
            raise UsageError(f"The reviewer 'command:{one_line(line, 200)}' names no program.")
        self.identity = self.former_identity = f"command:{shlex.join(self._words)}"
        self._words[0] = os.path.expanduser(self._words[0])

    def destination(self) -> str:
        return f"the program {without_credentials(os.path.basename(self._words[0]))}"

    def window(self) -> None:
        return None

    def ask(self, request: Request) -> Reply:
        finished = run_reviewer(self._words, request)
        if not finished.ok:
            raise ReviewerError("failed", exit_message(finished))
        return Reply(finished.stdout)

    def readiness(self) -> Readiness:
        if found := shutil.which(self._words[0]):
            return Readiness(True, f"runs {found}")
        return Readiness(False, f"{self._words[0]} was not found", "Check its path, and that it is executable.")
