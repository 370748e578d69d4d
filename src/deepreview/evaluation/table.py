"""An evaluation for people: each case, then what each reviewer caught, then what it cost."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from deepreview.evaluation.intervals import Amount, Rate
from deepreview.evaluation.results import CaseResult, Evaluation, Score, Waiting
from deepreview.model.outcome import ReviewerId
from deepreview.report.lines import Line, line
from deepreview.report.phrases import cost_phrase, some_of
from deepreview.text.strings import count, one_line

_NAME_WIDTH = 32
_DESCRIPTION_WIDTH = 60


def evaluation_lines(evaluation: Evaluation) -> Iterator[Line]:
    named = [(f"{number} {_name(score)}", score) for number, score in enumerate(evaluation.reviewers, 1)]
    if evaluation.panel is None or evaluation.panel_blocking is None:
        yield from _cases(evaluation.cases, "Faulty lines", _faults)
        yield line("Reviewers: ", ", ".join(map(_name, evaluation.reviewers)))
        yield line((evaluation.summary, "bold"))
        return
    panels = [(score.name, score) for score in (evaluation.panel, evaluation.panel_blocking)]
    yield from _cases(evaluation.cases, "Result", _result)
    yield from _table(
        ("Reviewer", "Bugs caught", "False alarms", "Unfinished"),
        [(name, _rate(s.caught), _rate(s.false_alarms), f"{s.unfinished:,}") for name, s in named + panels],
    )
    yield from _table(
        ("Reviewer", "Calls", "Tokens", "Time", "Price", "Tokens a case", "Seconds a case"),
        [(name, *_costs(score)) for name, score in named + panels[:1]],
    )
    for number, score in enumerate(evaluation.reviewers):
        reasons = Counter(case.reviewers[number].reason for case in evaluation.cases)
        for reason, times in reasons.items():
            if reason:
                yield line((f"{_name(score)} did not finish {count(times, 'case')}. ", "yellow"), reason)
    yield from _waiting(evaluation.cases)
    yield line((evaluation.summary, "bold"))
    yield line((f"In brackets: 95% confidence intervals. This run: {cost_phrase(evaluation.usage)}.", "dim"))


def _waiting(cases: Sequence[CaseResult]) -> Iterator[Line]:
    prompts: list[Waiting] = []
    for case in cases:
        for attempt in case.reviewers:
            prompts += attempt.waiting
    if not prompts:
        return
    yield line("Give each prompt, and nothing else, to a fresh subagent in its folder. Hand in the answers; run again.")
    # In no order that tells a bug from a control.
    for waiting in sorted(prompts, key=lambda waiting: waiting.prompt_file):
        yield line(f"- Folder: {waiting.folder}")
        yield line(f"  Prompt: {waiting.prompt_file}")
        yield line("  Answer: ", (f"{waiting.submit} < answer.json", "cyan"))
    yield line()


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Line]:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    for row in (headings, *rows):
        text = "  ".join(map(str.ljust, row, widths)).rstrip()
        yield line((text, "bold" if row is headings else ""))
    yield line()


def _name(score: Score) -> str:
    """Long commands differ at their end, so it is the middle that goes."""
    name = one_line(score.name)
    if len(name) > _NAME_WIDTH:
        name = f"{name[:10]}…{name[11 - _NAME_WIDTH :]}"
    return str(ReviewerId(name, score.stance or "standard"))


def _cases(cases: Sequence[CaseResult], heading: str, cell: Callable[[CaseResult], str]) -> Iterator[Line]:
    rows = []
    for number, case in enumerate(cases):
        # A fix and its reverse share their name and subject.
        name, about = ("", "") if number and cases[number - 1].name == case.name else (case.name, case.description)
        rows.append((one_line(name), case.kind, cell(case), one_line(about, _DESCRIPTION_WIDTH)))
    return _table(("Case", "Kind", heading, "About"), rows)


def _faults(case: CaseResult) -> str:
    return one_line(some_of(list(map(str, case.faults)), 1))


def _result(case: CaseResult) -> str:
    def by(outcome: str) -> str:
        return ", ".join(str(number) for number, attempt in enumerate(case.reviewers, 1) if attempt.outcome == outcome)

    words = {"caught": "caught by", "false_alarm": "false alarm by", "unfinished": "unfinished by"}
    said = "; ".join(f"{phrase} {by(outcome)}" for outcome, phrase in words.items() if by(outcome))
    return said or case.reviewers[0].outcome


def _rate(rate: Rate) -> str:
    if rate.rate is None or rate.interval is None:
        return "-"
    low, high = rate.interval
    return f"{rate.count:>{len(str(rate.of))}}/{rate.of} {rate.rate:>4.0%} ({low * 100:.0f}-{high:.0%})"


def _costs(score: Score) -> tuple[str, ...]:
    """A back end that reports no tokens or price shows none, and not zero."""
    return (
        f"{score.calls.total:,.0f}",
        f"{score.tokens.total:,.0f}" if score.tokens.total else "-",
        f"{score.seconds.total:,.1f} s",
        "-" if score.cost_usd is None else f"${score.cost_usd:,.2f}",
        _mean(score.tokens, ",.0f") if score.tokens.total else "-",
        _mean(score.seconds, ",.1f"),
    )


def _mean(amount: Amount, style: str) -> str:
    if amount.mean is None:
        return "-"
    interval = f" ({amount.interval[0]:{style}}-{amount.interval[1]:{style}})" if amount.interval else ""
    return f"{amount.mean:{style}}{interval}"
