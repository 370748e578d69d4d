"""Proposes `.deep-review/fitness.json`: no import cycles, and nothing left over from debugging."""

import json
from collections.abc import Iterator

from msgspec.structs import replace

from deepreview.checks.outcome import CheckOutcome
from deepreview.policy.architecture import Architecture
from deepreview.policy.fitness import FITNESS_PATH, Fitness, FitnessRule
from deepreview.setup.proposed import Proposed, Trial
from deepreview.setup.survey import Survey
from deepreview.text.globs import Globs
from deepreview.text.strings import count

_SCRIPTS = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro}"
_FOCUSED = "no-focused-tests"
# Each is an id, its files, a pattern, and what that finds.
_LEFTOVERS = (
    ("no-python-debugger", "**/*.py", r"^\s*(breakpoint\(\)|(import i?pdb; *)?i?pdb\.set_trace\(\))", "breakpoint"),
    ("no-js-debugger", _SCRIPTS, r"^\s*debugger;?\s*$", "debugger statement"),
    (_FOCUSED, _SCRIPTS, r"^\s*(describe|it|test)\.only\(", "`.only`, which switches off the other tests,"),
    ("no-rust-dbg", "**/*.rs", r"^\s*(let [^=]+= )?dbg!\(", "dbg! call"),
    ("no-ruby-debugger", "**/*.rb", r"^\s*(binding\.(pry|irb)|byebug)\b", "breakpoint"),
    ("no-php-dump", "**/*.php", r"^\s*(var_dump|dd)\(", "dump"),
)
# Go's compiler refuses a cycle, and in Rust and Java one is normal.
_HURT_BY_CYCLES = ("**/*.py", _SCRIPTS)
_MAX_EXCLUDED = 10
# Even a note is unwanted in more than one commit of five.
_COMMITS_PER_NOTE = 5


def propose_fitness(survey: Survey) -> Proposed | None:
    """A rule is required if the project keeps it, so that `check --all` starts out passing."""
    rules = [_without_samples(survey, rule) for rule in _candidates(survey)]
    if not rules:
        return None
    history, fitness = survey.history, Fitness(rules=tuple(rules))
    today = survey.try_out(Architecture(), fitness)
    commits = history.warnings(Architecture(), fitness, [_name(rule) for rule in rules])
    facts, entries, trials = [], [], []
    for rule in rules:
        broken_in = commits[_name(rule)]
        doubts = _doubts(today, rule)
        if not history.is_rare(broken_in):
            doubts.append(f"broken by {count(len(broken_in), 'recent commit')}")
            if len(broken_in) * _COMMITS_PER_NOTE > len(history):
                facts.append(f"{rule.id}: left out ({', '.join(doubts)})")
                continue
        facts.append(f"{rule.id}: advisory ({', '.join(doubts)})" if doubts else f"{rule.id}: required")
        entries.append(_entry(rule, "advisory" if doubts else "required"))
        trials.append(Trial(_name(rule), broken_in, "noted" if doubts else "blocked"))
    text = json.dumps({"version": 1, "rules": entries}, indent=2) + "\n"
    return Proposed(FITNESS_PATH, "exact checks, with no model", facts, text, tuple(trials))


def _candidates(survey: Survey) -> Iterator[FitnessRule]:
    if include := tuple(glob for glob in _HURT_BY_CYCLES if Globs([glob]).filter(survey.paths_without_tests)):
        description = "No file imports itself by way of others."
        yield FitnessRule(
            id="no-import-cycles", kind="circular", required=True, description=description, include=include
        )
    for name, glob, pattern, what in _LEFTOVERS:
        if Globs([glob]).filter(survey.paths if name == _FOCUSED else survey.paths_without_tests):
            yield FitnessRule(
                id=name,
                kind="forbidden-pattern",
                required=True,
                description=f"No {what} is left in the code.",
                include=(glob,),
                pattern=pattern,
            )


def _without_samples(survey: Survey, rule: FitnessRule) -> FitnessRule:
    """A few fixtures or generated files that do not parse are no reason to make a rule advisory."""
    if rule.kind != "circular":
        return rule
    unread = _unchecked(survey.try_out(Architecture(), Fitness(rules=(rule,))), rule)
    if len(unread) > _MAX_EXCLUDED or any(map(survey.is_designed, unread)):
        return rule
    return replace(rule, exclude=tuple(unread))


def _name(rule: FitnessRule) -> str:
    return f"fitness:{rule.id}"


def _unchecked(outcome: CheckOutcome, rule: FitnessRule) -> list[str]:
    return [file.path for file in outcome.skipped if file.reason.startswith(f"unchecked by {_name(rule)}:")]


def _doubts(today: CheckOutcome, rule: FitnessRule) -> list[str]:
    doubts = []
    if found := sum(finding.rule == _name(rule) and finding.severity != "note" for finding in today.findings):
        doubts.append(f"{count(found, 'finding')} today")
    if unchecked := _unchecked(today, rule):
        doubts.append(f"{count(len(unchecked), 'file')} unreadable")
    return doubts


def _entry(rule: FitnessRule, severity: str) -> dict[str, object]:
    how = {"type": rule.kind, "pattern": rule.pattern} if rule.pattern else {"type": "dependency", "check": rule.kind}
    files = {"include": rule.include, "exclude": rule.exclude} if rule.exclude else {"include": rule.include}
    return {"id": rule.id, "description": rule.description, **how, **files, "severity": severity}
