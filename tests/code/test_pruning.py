from pathlib import Path

import deepreview
from deepreview.code.outline import OutlineRequest, read_outlines
from deepreview.code.pruning import pruned


def test_pruning_moves_no_mention_and_no_definition_around_one():
    sources = sorted(Path(deepreview.__file__).parent.rglob("*.py"), key=lambda file: -file.stat().st_size)[:15]
    words = ["sorted", "suppress"]
    texts = [file.read_text() for file in sources]
    short = [pruned(text, words, ()) for text in texts]
    outlines = read_outlines([OutlineRequest("a.py", text, words) for text in texts + short])
    assert sum(map(len, short)) < 0.8 * sum(map(len, texts))
    for whole, cut in zip(outlines[: len(texts)], outlines[len(texts) :], strict=True):
        assert (cut.mentions, cut.imported) == (whole.mentions, whole.imported)
        assert all(cut.around(mention.line) == whole.around(mention.line) for mention in whole.mentions)


def test_a_block_that_opens_a_comment_or_a_string_stays():
    filler = "".join(f"int filler_{n};\n\n" for n in range(400))
    text = f"{filler}/* start\n\nwanted();\n\nend */\n\n{filler}"
    kept = pruned(text, ["wanted"], ())
    assert "/* start\n\nwanted();\n\nend */" in kept
    assert "filler_200" not in kept
    assert kept.count("\n") == text.count("\n")
