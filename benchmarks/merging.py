"""Scores merging on real findings: python benchmarks/merging.py FINDINGS.jsonl [TOOL,TOOL,TOOL …]

Each line of the file is {"pr": …, "tool": …, "text": …, "issues": […]}: what one review tool said of one pull request,
and the known issues that it was matched to. A record may also have "path", "line", "quote" and "detail".
docs/merging.md says where such records come from.
"""

import itertools
import json
import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from msgspec.structs import replace

from deepreview.findings.merge import MERGE_LIKENESS, group_claims, same_defect
from deepreview.model.answers import Claim

BARS = sorted({0.15, 0.18, MERGE_LIKENESS, 0.24, 0.27, 0.3})
SAMPLED_PANELS = 40
FOLDS = 5


def as_claim(record):
    place = {key: record[key] for key in ("path", "line", "quote", "detail") if key in record}
    return Claim(severity="warning", title=record["text"], **place)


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


def seconds_to_group(records, number, **place):
    claims = []
    for n, record in enumerate(itertools.islice(itertools.cycle(records), number)):
        spread = {"path": "a.py", "line": n + 1, "title": f"{record['text']} {number + n}"}
        claims.append((n % 3, replace(as_claim(record), **(spread | place))))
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
    for name, place in {"on their own lines": {}, "on one line": {"line": 1}}.items():
        times = [f"{number:,}: {seconds_to_group(records, number, **place):.1f} s" for number in (1000, 4000)]
        print(f"CPU time for claims in one file, {name}: {', '.join(times)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
