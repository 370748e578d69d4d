"""What a script will find in the sandbox, for the reviewer that writes it. Programs are looked for in there."""

import os
import posixpath
from collections.abc import Iterator, Sequence

from deepreview.proof.installed import read_manifest, site_packages
from deepreview.proof.versions import Versions
from deepreview.system.sandbox import Sandbox, SandboxError, megabytes
from deepreview.system.sandbox_toolchains import PROGRAMS
from deepreview.text.strings import one_line

_MAX_NAMES = 150
_MAX_FOLDERS = 4
_VERSION_OPTIONS = {"go": "version", "java": "-version", "perl": "-V:version"}
_ASK_PROGRAM = '(said=$({name} {option} 2>&1) && echo "{name}: $(command -v {name}), $said" | sed 1q) </dev/null &'
_SYSTEM_PACKAGES = (
    "python3 -c 'import importlib.metadata as m; "
    'print("Python packages:", *sorted({d.name + "-" + d.version for d in m.distributions()}))\' 2>/dev/null &'
)


def describe(sandbox: Sandbox, versions: Versions) -> str:
    limits, survey = sandbox.limits, versions.survey
    lines = [
        *_programs(sandbox, versions),
        *_python_packages(versions),
        *_node_packages(versions),
        _listing("PYTHONPATH", [folder or "." for folder in versions.reviewed.search_paths["PYTHONPATH"]]),
        _listing("Installed dependencies", versions.nearest_first(survey.dependency_folders)[:20]),
        _listing("Read-only", [] if sandbox.can_write_dependencies else sorted(survey.shared_folders)[:20]),
        _listing("Build output that is left out", sorted(survey.built, key=len)[:20]),
        f"Limits: {limits.seconds:g} s, {megabytes(limits.memory)} of memory, {megabytes(limits.written)} written, "
        f"{limits.processes} processes, {megabytes(limits.output)} of output",
    ]
    return "\n".join(one_line(line, 6000) for line in lines if line)


def _programs(sandbox: Sandbox, versions: Versions) -> list[str]:
    questions = [_ASK_PROGRAM.format(name=name, option=_VERSION_OPTIONS.get(name, "--version")) for name in PROGRAMS]
    if not versions.survey.environments:
        questions.append(_SYSTEM_PACKAGES)
    try:
        run = sandbox.run(versions.reviewed, ["/bin/sh", "-c", "\n".join([*questions, "wait"])])
    except (SandboxError, OSError):
        return []
    return sorted(run.output.replace(f"{versions.change.root}/", "").splitlines())[: len(questions)]


def _python_packages(versions: Versions) -> Iterator[str]:
    for environment in versions.nearest_first(versions.survey.environments)[:_MAX_FOLDERS]:
        names = []
        for folder in site_packages(versions.change.root / environment):
            names += [record.stem for record in folder.glob("*.dist-info")]
        yield _listing(f"Python packages in {environment}", sorted(names))


def _node_packages(versions: Versions) -> Iterator[str]:
    """Those that the nearest manifests name, and not the thousands that these need."""
    root = versions.change.root
    manifests = [posixpath.join(folder, "package.json") for folder in versions.folders]
    for path in [path for path in manifests if path in versions.change.tree][:_MAX_FOLDERS]:
        manifest, places = read_manifest(versions.change.tree, path), {posixpath.dirname(path), ""}
        installed: list[str] = []
        missing: list[str] = []
        for kind in ("dependencies", "devDependencies"):
            wanted = manifest.get(kind)
            for name, version in wanted.items() if isinstance(wanted, dict) else ():
                is_there = any(os.path.isdir(root / place / "node_modules" / name) for place in places)
                (installed if is_there else missing).append(f"{name}@{version}")
        yield _listing(f"Installed for {path}", installed)
        yield _listing(f"Not installed for {path}", missing)


def _listing(label: str, names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
    return f"{label}: {', '.join(names[:_MAX_NAMES])}{more}" if names else ""
