"""The policy files that `init` proposes, each with the facts behind it."""

import json
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import yaml

from deepreview.policy.architecture import ARCHITECTURE_PATH, Architecture
from deepreview.policy.deepreview_file import FILE_NAME
from deepreview.policy.fitness import FITNESS_PATH, Fitness, FitnessRule
from deepreview.policy.yaml_file import parse_yaml
from deepreview.setup.survey import Survey
from deepreview.system.disk import project_folder
from deepreview.text.globs import Globs
from deepreview.text.strings import count

_SCRIPTS = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte}"
# Each is an id, its files, a pattern, and what that finds.
_LEFTOVERS = (
    ("no-python-debugger", "**/*.py", r"^\s*(breakpoint\(\)|(import i?pdb; *)?i?pdb\.set_trace\(\))", "breakpoint"),
    ("no-js-debugger", _SCRIPTS, r"^\s*debugger;?\s*$", "debugger statement"),
    ("no-focused-tests", _SCRIPTS, r"^\s*(describe|it|test)\.only\(", "`.only`, which switches off the other tests,"),
    ("no-rust-dbg", "**/*.rs", r"^\s*(let [^=]+= )?dbg!\(", "dbg! call"),
    ("no-ruby-debugger", "**/*.rb", r"^\s*(binding\.(pry|irb)|byebug)\b", "breakpoint"),
    ("no-php-dump", "**/*.php", r"^\s*(var_dump|dd)\(", "dump"),
)
# Go's compiler refuses a cycle, and in Rust and Java one is normal.
_HURT_BY_CYCLES = ("**/*.py", _SCRIPTS)


class Proposed(NamedTuple):
    path: str
    purpose: str
    facts: list[str]
    text: str


def existing(root: Path) -> list[str]:
    return [path for path in _PROPOSERS if os.path.lexists(root / path)]


def propose(survey: Survey) -> list[Proposed]:
    """The files that the project lacks, and that there is something to put in."""
    kept = existing(survey.change.root)
    return [file for path, proposer in _PROPOSERS.items() if path not in kept and (file := proposer(survey))]


def write(root: Path, file: Proposed) -> bool:
    """False if the file has come to exist since it was proposed. It is then left alone."""
    folder, _, name = file.path.rpartition("/")
    target = (project_folder(root, folder) if folder else root) / name
    try:
        stream = target.open("x", encoding="utf-8")
    except FileExistsError:
        return False
    try:
        with stream:
            stream.write(file.text)
    except BaseException:
        target.unlink()
        raise
    return True


def _architecture(survey: Survey) -> Proposed:
    layers, naming, limit = survey.layers, survey.naming, survey.line_limit
    rules = Architecture(layers=layers.order, cross_cutting=layers.cross_cutting, max_file_lines=limit)
    broken = Counter(finding.rule for finding in survey.try_out(rules, Fitness()).findings)
    lines = ["# Reviewers read all of this file, so add any rule in your own words. The keys below are also checked."]
    if layers.order:
        along, against = count(layers.imports_along, "import"), broken["architecture:layers"] or "none"
        chain = " → ".join(map(posixpath.basename, layers.order))
        facts = [f"Layers: {chain} ({along} with this order, {against} against it)"]
        lines += [
            "architecture:",
            "  # A layer may import from later ones. Where two do not import each other, their order is a guess.",
            f"  layers: {_yaml_list(layers.order)}",
            "  direction: top-down",
            f"  cross_cutting: {_yaml_list(layers.cross_cutting)}",
        ]
    else:
        facts = ["Layers: none, as the imports show no order"]
        lines += ["# architecture:", "#   layers: [api, service, storage]", "#   cross_cutting: [config]"]
    if layers.cross_cutting:
        facts.append(f"Open to every layer: {', '.join(map(posixpath.basename, layers.cross_cutting))}")
    if layers.tangled:
        facts.append(f"In no layer, as their imports go both ways: {', '.join(layers.tangled)}")
    facts += [
        f"Naming: {naming or 'none, as no convention prevails'}",
        f"File limit: {limit:,} lines ({count(broken['style:max_file_lines'], 'file')} over that)",
    ]
    lines += ["style:", f"  max_file_lines: {limit}", f"  naming: {naming}" if naming else "  # naming: snake_case"]
    lines += ["entropy:", "  # With fewer copies than this, a duplicate is only a note.", "  max_similar_blocks: 2"]
    return Proposed(ARCHITECTURE_PATH, "the shape of the code", facts, "\n".join(lines) + "\n")


def _yaml_list(names: tuple[str, ...]) -> str:
    return yaml.safe_dump(list(names), default_flow_style=True, allow_unicode=True, width=10_000).strip()


def _fitness(survey: Survey) -> Proposed | None:
    """A rule is required if the project keeps it today, so that `check --all` starts out passing."""
    rules = tuple(_fitness_rules(survey))
    outcome = survey.try_out(Architecture(), Fitness(rules=rules))
    facts, entries = [], []
    for rule in rules:
        name = f"fitness:{rule.id}"
        found = sum(finding.rule == name for finding in outcome.findings)
        unchecked = sum(skipped.reason.startswith(f"unchecked by {name}:") for skipped in outcome.skipped)
        doubts = [f"{count(found, 'finding')} today"] * bool(found)
        doubts += [f"{count(unchecked, 'file')} unreadable"] * bool(unchecked)
        facts.append(f"{rule.id}: advisory ({', '.join(doubts)})" if doubts else f"{rule.id}: required")
        how = (
            {"type": rule.kind, "pattern": rule.pattern} if rule.pattern else {"type": "dependency", "check": rule.kind}
        )
        severity = "advisory" if doubts else "required"
        entries.append(
            {"id": rule.id, "description": rule.description, **how, "include": rule.include, "severity": severity}
        )
    text = json.dumps({"version": 1, "rules": entries}, indent=2) + "\n"
    return Proposed(FITNESS_PATH, "exact checks, with no model", facts, text) if rules else None


def _fitness_rules(survey: Survey) -> Iterator[FitnessRule]:
    if include := tuple(glob for glob in _HURT_BY_CYCLES if Globs([glob]).filter(survey.paths)):
        description = "No file imports itself by way of others."
        yield FitnessRule(
            id="no-import-cycles", kind="circular", required=False, description=description, include=include
        )
    for name, glob, pattern, what in _LEFTOVERS:
        if Globs([glob]).filter(survey.paths):
            yield FitnessRule(
                id=name,
                kind="forbidden-pattern",
                required=False,
                description=f"No {what} is left in the code.",
                include=(glob,),
                pattern=pattern,
            )


def _review_rules(survey: Survey) -> Proposed | None:
    """Those paragraphs of the stock whose rule has files to look at here."""
    heading, *stock = files(__package__).joinpath("stock_rules.yaml").read_text("utf-8").strip().split("\n\n")
    facts, paragraphs = [], []
    for paragraph in stock:
        [(name, rule)] = parse_yaml(paragraph.encode(), FILE_NAME).plain().items()
        if Globs(rule["match"]["include"], rule["match"].get("exclude", ())).filter(survey.paths):
            facts.append(f"{name}: {rule['description']}")
            paragraphs.append(paragraph)
    text = "\n\n".join([heading, *paragraphs]) + "\n"
    return (
        Proposed(FILE_NAME, "rules for a model, about one call each when their files change", facts, text)
        if facts
        else None
    )


_PROPOSERS: dict[str, Callable[[Survey], Proposed | None]] = {
    ARCHITECTURE_PATH: _architecture,
    FITNESS_PATH: _fitness,
    FILE_NAME: _review_rules,
}
