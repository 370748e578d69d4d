import random

from hypothesis import given
from hypothesis import strategies as st

from deepreview.prompts.prompt import Prompter
from deepreview.tasks.boundaries import stable_runs
from deepreview.tasks.matching import make_tasks
from deepreview.tasks.split import split
from support.changes import RULE, change_of, file_change

WINDOW = 40_000


def parts_of(*files, window=WINDOW):
    change = change_of(*files)
    prompter = Prompter(change)
    parts = split(make_tasks(change, [RULE])[0], prompter, window)
    return {part.id: prompter.for_reviewer(part, "adversarial", window=window).text for part in parts}


def lines(name, count):
    return "".join(f"<{name} {n}> some ordinary text\n" for n in range(count))


@given(st.lists(st.tuples(st.integers(1, 150), st.integers(0, 9)), max_size=50))
def test_runs_cover_everything_in_order_and_fit(items):
    sizes = [size for size, _ in items]
    runs = stable_runs(sizes, [rank for _, rank in items], 100)
    assert [position for run in runs for position in run] == list(range(len(items)))
    assert all(len(run) == 1 or sum(sizes[n] for n in run) <= 100 for run in runs)


@given(
    st.lists(st.tuples(st.integers(0, 300), st.integers(1, 900)), min_size=1, max_size=6), st.integers(12_000, WINDOW)
)
def test_every_changed_line_reaches_a_prompt_that_fits(counts, window):
    files = [
        file_change(f"d{n % 2}/f{n}", lines(f"old{n}", old), lines(f"new{n}", new))
        for n, (old, new) in enumerate(counts)
    ]
    prompts = parts_of(*files, window=window).values()
    assert max(map(len, prompts)) <= window
    shown = {line.partition("<")[2] for prompt in prompts for line in prompt.split("\n")}
    assert all(line[1:] in shown for file in files for line in (*file.old_lines, *file.new_lines))


def test_editing_one_file_asks_about_two_parts_at_most():
    chance = random.Random(7)
    for _ in range(40):
        sizes = {f"d{chance.randrange(5)}/f{n}.py": chance.randrange(5, 120) for n in range(50)}
        before = parts_of(*(file_change(path, None, lines(path, size)) for path, size in sizes.items()))
        sizes[chance.choice(sorted(sizes))] = chance.randrange(121, 200) if chance.random() < 0.5 else 1
        after = parts_of(*(file_change(path, None, lines(path, size)) for path, size in sizes.items()))
        assert len(before) > 3
        assert 1 <= len(after.keys() - before.keys()) <= 2


def test_a_line_added_at_the_top_of_a_huge_file_asks_about_one_stretch():
    before, after = (parts_of(file_change("big", None, top + lines("big", 8000))) for top in ("", "first\n"))
    assert len(before) > 5
    assert len(after.keys() - before.keys()) == 1


def test_one_endless_line_is_shown_whole():
    prompts = parts_of(file_change("wide", None, "§" * 200_000)).values()
    assert sum(prompt.count("§") for prompt in prompts) == 200_000
    assert max(map(len, prompts)) <= WINDOW


def test_a_second_edit_to_a_huge_file_asks_about_one_stretch():
    old = lines("big", 8000)
    first = old.replace("<big 10>", "<first>")
    before, after = (parts_of(file_change("big", old, new)) for new in (first, first.replace("<big 4000>", "<edited>")))
    [prompt] = (after[key] for key in after.keys() - before.keys())
    assert "4001 |+<edited>" in prompt


def test_a_test_stays_with_its_source():
    paths = [path for n in range(30) for path in (f"src/m{n}.py", f"tests/test_m{n}.py")]
    prompts = parts_of(*(file_change(path, None, lines(path, 60)) for path in paths)).values()
    assert len(prompts) > 3
    assert all((f"<src/m{n}.py 0>" in p) == (f"<tests/test_m{n}.py 0>" in p) for p in prompts for n in range(30))


def test_a_rule_is_shown_all_of_a_file_that_does_not_fit():
    content = lines("big", 4000)
    prompts = "".join(parts_of(file_change("auth/big", content, content, renamed_from="big")).values())
    assert all(f"<big {n}>" in prompts for n in range(0, 4000, 7))
