import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.text.globs import GlobError, Globs

names = st.text("abc.-é ", min_size=1, max_size=5).filter(lambda name: name.strip(". "))
paths = st.lists(names, min_size=1, max_size=4).map("/".join)


@pytest.mark.parametrize(
    ("pattern", "hits", "misses"),
    [
        ("*.go", ["main.go", ".hidden.go"], ["cmd/main.go", "main.GO"]),
        ("**/*.go", ["main.go", "a/.b/main.go", "a/new\nline.go"], ["main.gox"]),
        ("./cmd/?.go", ["cmd/a.go"], ["cmd/ab.go"]),
        ("cmd/**.go", ["cmd/a.go", "cmd/x/y/a.go"], ["a.go"]),
        ("cmd/", ["cmd/a.go", "cmd/x/a.go"], ["cmdx/a.go"]),
        ("{cmd,lib/{a,b}}/*.go", ["cmd/m.go", "lib/b/m.go"], ["lib/c/m.go"]),
        ("v[0-9].txt", ["v1.txt", "v[0-9].txt"], ["vx.txt"]),
        ("pages/[slug]/**", ["pages/[slug]/page.tsx"], ["pages/other/page.tsx"]),
        ("pages/[...all].tsx", ["pages/[...all].tsx"], ["pages/all.tsx"]),
        ("app/(shop)/+page.ts", ["app/(shop)/+page.ts"], ["app/shop/page.ts"]),
    ],
)
def test_what_patterns_mean(pattern, hits, misses):
    assert Globs([pattern]).filter(hits + misses) == hits


@given(paths)
def test_a_path_matches_itself_and_everything(path):
    assert Globs([path]).matches(path)
    assert Globs(["**"]).matches(path)
    assert not Globs(["**"], [path]).matches(path)


@given(paths, paths, st.sampled_from(["*", "**/a*", "a**", "*/*.?", "{a,b}*/**"]))
def test_a_folder_only_moves_the_patterns(folder, path, pattern):
    assert Globs([pattern], folder=folder).matches(f"{folder}/{path}") == Globs([pattern]).matches(path)
    assert not Globs([pattern], folder=folder).matches(f"{folder}x/{path}")


@given(st.text("ab*?[]{},!^-\\/.:(|", max_size=14), paths)
def test_any_pattern_works_or_is_refused(pattern, path):
    try:
        globs = Globs([pattern])
    except GlobError as error:
        assert "glob" in str(error)
    else:
        assert globs.filter([path]) == [path] * globs.matches(path)


@pytest.mark.parametrize("pattern", ["*a" * 30, "{a,b}" * 30, "**/a" * 9, "x" * 2000, " "])
def test_patterns_that_would_run_away_are_refused(pattern):
    with pytest.raises(GlobError):
        Globs([pattern])
