"""Large pull requests: 300 findings, after 500 comments."""

import random
import string

from support.forges.rounds import everything_posted, ids, opened, post, push

MANY = 300


def many_findings(placed):
    """With words that do not compress, and 40 of them critical."""
    chance = random.Random(15)

    def words(number):
        return " ".join("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(number))

    findings, files = [], {}
    for n in range(MANY):
        path, quote = f"module_{n % 10}.py", f"value_{n} = load_{n}()"
        files[path] = files.get(path, "") + f"{quote}\n"
        finding = {"severity": "critical" if n >= 260 else "warning", "title": f"Defect {n}: {words(22)}"}
        place = {"path": path, "line": n // 10 + 1, "quote": quote} if placed else {}
        findings.append(finding | place | {"detail": words(60), "fix": words(20)})
    return findings, files


def test_many_threads_after_many_comments(pull):
    findings, files = many_findings(placed=True)
    reviewer = opened(pull, *findings, files=files)
    for n in range(500):
        if n % 8:
            pull.comment("maintainer", f"Comment {n}")
        else:
            pull.start_thread("maintainer", "module_0.py", 1, f"Comment {n}")
    first = post(pull, reviewer)
    posted = everything_posted(pull)
    assert first["problems"] == [] and (len(pull.threads()), len(pull.comments()), pull.review_count()) == (MANY, 1, 1)

    pull.comment("maintainer", f"/deepreview dismiss {ids(first)[0]} It is fine.")
    push(pull, {"module_0.py": "import os\n" + files["module_0.py"]})
    second = post(pull, reviewer.answers(resolved=[]))
    assert second["problems"] == [] and sorted(ids(second)) == sorted(ids(first))
    assert [finding["id"] for finding in second["findings"] if finding["dismissed"]] == ids(first)[:1]
    assert (len(pull.threads()), pull.review_count()) == (MANY, 1) and set(posted[0]) <= set(everything_posted(pull)[0])
    assert sum("REQUEST_CHANGES" in comment.body for comment in pull.comments()) == 1


def test_what_blocks_stays_in_a_cut_summary_and_the_rest_is_still_remembered(github):
    findings, files = many_findings(placed=False)
    reviewer = opened(github, *findings, files=files)
    first = post(github, reviewer, "--block-on", "critical")
    text = github.comments()[0].body
    assert first["problems"] == [] and "more did not fit" in text
    assert all(finding["id"] in text for finding in first["findings"] if finding["blocking"])
    second = post(github, reviewer.answers(resolved=[]), "--block-on", "critical")
    assert second["problems"] == [] and sorted(ids(second)) == sorted(ids(first))


def test_many_fixes_at_once_are_marked_without_a_reply_each(github):
    findings, files = many_findings(placed=True)
    reviewer = opened(github, *findings[:30], files=files)
    first = post(github, reviewer)
    push(github, dict.fromkeys(files, "fixed = True\n"))
    post(github, reviewer.answers(resolved=[{"id": key} for key in ids(first)]))
    assert [("Fixed" in thread.body, thread.replies) for thread in github.threads()] == [(True, [])] * 30


def test_one_huge_finding_fits(github):
    noise = "".join(random.Random(15).choices("&<é😀`abcdefgh\n", k=150_000))
    finding = {"severity": "critical", "path": "a.py", "line": 1, "quote": "run(job)"}
    texts = dict.fromkeys(("title", "detail", "fix", "replacement"), noise)
    reviewer = opened(github, finding | texts, files={"a.py": "run(job)\n"})
    first = post(github, reviewer)
    assert first["problems"] == [] and "```suggestion" not in github.threads()[0].body
    assert ids(post(github, reviewer.answers(resolved=[]))) == ids(first)
