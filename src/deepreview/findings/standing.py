"""What is open: a pure function of a finding's events and today's code."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from deepreview.findings.history import History
from deepreview.findings.today import Today, View
from deepreview.findings.whereabouts import has_same_code, is_in_changed_lines, locate, look_up, work_remains
from deepreview.model.answers import Claim
from deepreview.model.events import Event, Sighting
from deepreview.model.rules import Rule

# unseen: open, but outside the run's scope. left: its work was reverted or merged.
Status = Literal["open", "unseen", "resolved", "left"]
# The file that defines a rule, and its name.
RuleKey = tuple[str, str]


def rule_key(rule: Rule) -> RuleKey:
    return rule.source, rule.name


class Standing(Struct, frozen=True, eq=False):
    """One reviewer's finding today. `claim` is where it is now, and has the finding's id."""

    history: History
    status: Status
    claim: Claim
    # Whether its reviewer has judged it on this very code.
    is_checked: bool = False

    @property
    def quote_is_gone(self) -> bool:
        return bool(self.history.sighting.claim.grounded and not self.claim.grounded)

    @property
    def rule(self) -> RuleKey:
        return self.history.sighting.source, self.history.sighting.rule


def standing_of(history: History, today: Today, *, is_ours: bool = False) -> Standing | None:
    """None for a finding of other work. `is_ours` says that the caller knows it to be of this work."""
    sighting = history.sighting
    if history.ended_by("dropped"):
        return None
    same_code = has_same_code(sighting, today.run) or has_same_code(sighting, today.branch)
    if not (same_code or is_ours or _is_same_line_of_work(sighting, today)):
        return None
    # Work that has left comes back only with its code: a new edit of the same file is new work.
    if history.ended_by("left") and not same_code and not _quote_is_in_the_change(sighting, today.branch):
        return None
    if _is_resolved(history, today.run, today):
        return _standing(history, "resolved", look_up(sighting.claim, today.run), today)

    claim = locate(history, today.run, today)
    remains = work_remains(sighting, claim, today.run)
    if today.branch is today.run:
        return _standing(history, "open" if remains else _absent(today), claim, today)

    on_branch = locate(history, today.branch, today)
    if not (remains or work_remains(sighting, on_branch, today.branch)):
        return _standing(history, _absent(today), claim, today)
    if _is_in_scope(sighting, claim, on_branch, today, remains=remains):
        return _standing(history, "open", claim, today)
    return _standing(history, "resolved" if _is_resolved(history, today.branch, today) else "unseen", on_branch, today)


def _standing(history: History, status: Status, claim: Claim, today: Today) -> Standing:
    reopened = max((event.time for event in history.of_kind("reopened")), default=0)
    checked = any(event.state == today.fingerprint and event.time >= reopened for event in history.sightings)
    return Standing(history, status, replace(claim, earlier_id=history.id), checked)


def _quote_is_in_the_change(sighting: Sighting, view: View) -> bool:
    return is_in_changed_lines(look_up(sighting.claim, view), view)


def _absent(today: Today) -> Status:
    """In a paused rebase, work that is missing has only not been applied yet."""
    return "unseen" if today.work.rebasing else "left"


def _is_same_line_of_work(sighting: Sighting, today: Today) -> bool:
    work = today.work
    if sighting.head in work.commits:
        return True
    if sighting.branch is None:
        return work.branch is None and sighting.branch_origin is not None and sighting.branch_origin == work.origin
    made_anew = sighting.branch_origin and work.origin and sighting.branch_origin != work.origin
    return sighting.branch in (work.branch, *work.former_names) and not made_anew


def _is_in_scope(sighting: Sighting, claim: Claim, on_branch: Claim, today: Today, *, remains: bool) -> bool:
    """Whether a run that is not the whole branch's can see a finding. `remains` is by the run's own base."""
    change = today.run.change
    if on_branch.grounded and not claim.grounded:
        return False
    if change.commits:
        return has_same_code(sighting, today.run) or is_in_changed_lines(claim, today.run)
    if not sighting.about:
        return True
    paths = [claim.path, *(sides.path for sides in sighting.about)]
    # What is committed is behind the base of `pending` and `staged`, but it is not merged.
    return any(map(today.run.changed, paths)) and (remains or change.scope.name != "branch")


def _is_resolved(history: History, view: View, today: Today) -> bool:
    return any(_holds(resolution, history, view, today) for resolution in reversed(history.of_kind("resolved")))


def _holds(resolution: Event, history: History, view: View, today: Today) -> bool:
    if any(event.time > resolution.time for event in history.of_kind("reopened")):
        return False
    later = [event for event in history.sightings if event.time >= resolution.time]
    if view is today.run and resolution.state == today.fingerprint:
        return all(event.state != resolution.state for event in later)
    if later:
        return False
    if resolution.while_unchanged is not None:
        return all(view.digest_at(path) == then for path, then in resolution.while_unchanged)
    return not code_is_there(history, view, today)


def code_is_there(history: History, view: View, today: Today) -> bool:
    """Whether any code that the finding has quoted is in place. With no quote: whether its files are as they were."""
    for sighting in history.every_sighting:
        claim = sighting.claim
        if claim.grounded:
            # A narrow scope does not show what earlier commits removed.
            views = (view, today.branch) if claim.removed else (view,)
            if any(look_up(claim, one).grounded for one in views):
                return True
        elif all(view.digest_at(sides.path) == sides.new for sides in sighting.about):
            return True
    return False
