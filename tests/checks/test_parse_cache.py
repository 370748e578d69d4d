import os
import shutil

from deepreview.checks.parse_cache import ParseCache


def store(folder, **entries):
    cache = ParseCache(folder, "words-1", str)
    for key, entry in entries.items():
        cache.put(key, entry)
    cache.save()


def get(folder, key, name="words-1"):
    return ParseCache(folder, name, str).get(key)


def test_overlapping_runs_and_copied_folders_merge(tmp_path):
    slow = ParseCache(tmp_path / "here", "words-1", str)
    store(tmp_path / "here", a="A")
    slow.put("b", "B")
    slow.save()
    store(tmp_path / "there", c="C")
    shutil.copytree(tmp_path / "there", tmp_path / "here", dirs_exist_ok=True)
    assert [get(tmp_path / "here", key) for key in "abc"] == ["A", "B", "C"]
    assert get(tmp_path / "here", "a", "words-2") is None


def test_a_damaged_pack_is_a_miss(tmp_path):
    store(tmp_path, a="AAAA")
    [pack] = tmp_path.rglob("*.pack")
    pack.write_bytes(pack.read_bytes().replace(b"AAAA", b"AAAB"))
    assert get(tmp_path, "a") is None


def test_a_failed_write_is_no_failure(tmp_path):
    (tmp_path / "file").write_text("")
    store(tmp_path / "file", a="A")
    assert get(tmp_path / "file", "a") is None


def test_what_is_used_stays_young(tmp_path):
    store(tmp_path, a="A")
    [pack] = tmp_path.rglob("*.pack")
    os.utime(pack, (0, 0))
    assert get(tmp_path, "a") == "A" and pack.stat().st_mtime > 0


def test_many_runs_leave_a_small_cache_that_has_what_is_in_use(tmp_path):
    store(tmp_path, steady="S")
    for run in range(200):
        cache = ParseCache(tmp_path, "words-1", str)
        assert cache.get("steady") == "S"
        for edit in range(20):
            cache.put(f"{run}-{edit}", "x" * 100)
        cache.save()
    packs = list(tmp_path.rglob("*.pack"))
    assert len(packs) <= 25 and sum(pack.stat().st_size for pack in packs) < 70_000
