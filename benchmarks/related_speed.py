"""What finding related code adds to a ten-file change in a repository of 20,000 files."""

import os
import subprocess
import time

from scratch import empty_repository

from deepreview import api
from deepreview.prompts.code_context import CodeContext

FILES, EDITED = 20_000, 10


def module(number: int, parameters: str = "items") -> str:
    """Each calls the one before it, and all share a method named `get`."""
    before = max(number - 1, 0)
    return (
        f"from shop_{before // 200}.part_{before} import total_{before}\n\n\n"
        f"def total_{number}({parameters}):\n    return total_{before}(items) + Store().get({parameters})\n\n\n"
        f"class Store:\n    def get(self, {parameters}):\n        return len(items) + {number}\n"
    )


if __name__ == "__main__":
    with empty_repository() as (root, env):
        os.environ.clear()
        os.environ.update(env)
        paths = [root / f"shop_{number // 200}/part_{number}.py" for number in range(FILES)]
        for number, path in enumerate(paths):
            path.parent.mkdir(exist_ok=True)
            path.write_text(module(number))
        subprocess.run(["git", "add", "--all"], cwd=root, check=True)
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        # Git would pack so many objects in the background, during the measurement.
        commit = ["git", *identity, "-c", "maintenance.auto=false", "commit", "--quiet", "--message", "Base"]
        subprocess.run(commit, cwd=root, check=True)
        subprocess.run(["git", "gc", "--quiet"], cwd=root, check=True)
        for number in range(7, FILES, FILES // EDITED):
            paths[number].write_text(module(number, "items, strict"))

        seconds, related = [], CodeContext.related

        def timed(*arguments: object) -> str:
            start = time.perf_counter()
            text = related(*arguments)
            seconds.append(time.perf_counter() - start)
            return text

        CodeContext.related = timed
        start = time.perf_counter()
        result = api.review(api.Options(folder=root, rules=("general",), reviewers=("command:cat",), dry_run=True))
        whole = time.perf_counter() - start
        print(f"Related code: {sum(seconds):.2f} s of a dry run's {whole:.2f} s ({sum(seconds) / whole:.0%}),")
        print(f"for {result.estimate.sections['related code']:,} characters.")
