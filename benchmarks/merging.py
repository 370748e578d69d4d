"""Scores merging on real findings: python benchmarks/merging.py FINDINGS.jsonl [TOOL,TOOL,TOOL …]

Each line of the file is {"pr": …, "tool": …, "text": …, "issues": […]}: what one review tool said of one pull request,
and the known issues that it was matched to. docs/merging.md says where such records come from.
"""

import itertools
import json
import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from deepreview.findings.merge import MERGE_LIKENESS, group_claims, same_defect
from deepreview.model.answers import Claim

BARS = sorted({0.16, 0.19, MERGE_LIKENESS, 0.25, 0.28})
SAMPLED_PANELS = 40
FOLDS = 5


def as_claim(record):
    return Claim(severity="warning", title=record["text"])


def judged_pairs(records):
    """Pairs from two tools, and whether they are one defect. Of two unmatched findings that is not known."""
    for (i, a), (j, b) in itertools.combinations(enumerate(records), 2):
        if a["tool"] != b["tool"] and (a["issues"] or b["issues"]):
            yield i, j, not set(a["issues"]).isdisjoint(b["issues"])


def tally_panel(records, panel, bar):
    said = [record for record in records if record["tool"] in panel]
    groups = group_claims([(panel.index(record["tool"]), as_claim(record)) for record in said], bar)
    group_of = {index: group[0] for group in groups for index in group}
    return Counter((same, group_of[i] == group_of[j]) for i, j, same in judged_pairs(said))


def f1(tally):
    return 2 * tally[True, True] / (2 * tally[True, True] + tally[True, False] + tally[False, True])


def describe(tally):
    right, wrong, missed = tally[True, True], tally[False, True], tally[True, False]
    return f"F1 {f1(tally):.3f}, precision {right / (right + wrong):.3f}, recall {right / (right + missed):.3f}"


def score_panels(pulls, panels):
    tallies = {
        bar: [sum((tally_panel(records, panel, bar) for panel in panels), Counter()) for records in pulls]
        for bar in BARS
    }
    for bar, by_pull in tallies.items():
        print(f"  bar {bar:.2f}{'*' if bar == MERGE_LIKENESS else ' '} {describe(sum(by_pull, Counter()))}")
    held_out = Counter()
    for fold in range(FOLDS):
        tested = {bar: sum(by_pull[fold::FOLDS], Counter()) for bar, by_pull in tallies.items()}
        held_out += tested[max(BARS, key=lambda bar: f1(sum(tallies[bar], Counter()) - tested[bar]))]
    print(f"  bar chosen on other pull requests ({FOLDS} folds): {describe(held_out)}")
    chance = random.Random(0)
    draws = [f1(sum(chance.choices(tallies[MERGE_LIKENESS], k=len(pulls)), Counter())) for _ in range(1000)]
    low, *_, high = statistics.quantiles(draws, n=40)
    print(f"  95% interval of F1, by resampling pull requests: {low:.2f} to {high:.2f}")


def seconds_to_group(records, files):
    chosen = itertools.islice(itertools.cycle(records), 1000)
    claims = [
        (n % 3, Claim(severity="warning", title=f"{record['text']} {n}", path=f"{n % files}.py" if files else None))
        for n, record in enumerate(chosen)
    ]
    started = time.process_time()
    group_claims(claims)
    return time.process_time() - started


def main(path):
    records = [json.loads(line) for line in path.read_text().splitlines()]
    by_pull = defaultdict(list)
    for record in records:
        by_pull[record["pr"]].append(record)
    pulls = list(by_pull.values())
    every_panel = list(itertools.combinations(sorted({record["tool"] for record in records}), 3))
    if panels := [tuple(names.split(",")) for names in sys.argv[2:]]:
        print(f"{len(panels)} given panels")
    else:
        panels = random.Random(0).sample(every_panel, min(SAMPLED_PANELS, len(every_panel)))
        print(f"{len(panels)} random panels of three tools")
    score_panels(pulls, panels)
    pairs = ((same, pull[i], pull[j]) for pull in pulls for i, j, same in judged_pairs(pull))
    alone = Counter((same, same_defect(as_claim(a), as_claim(b))) for same, a, b in pairs)
    print(f"Pairs on their own, as for a dismissal: {describe(alone)}")
    print(f"  yes to {alone[False, True] / (alone[False, True] + alone[False, False]):.1%} of the different pairs")
    spread, placeless = seconds_to_group(records, 50), seconds_to_group(records, 0)
    print(f"1,000 claims: {spread:.1f} s in 50 files, {placeless:.1f} s with no place")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
