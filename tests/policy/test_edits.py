import pytest

LINKS = {
    ".deep-review/fitness.json": "../conf/hop",
    "conf/hop": "limits.json",
    ".deep-review/contracts": "../conf/contracts",
    "docs/REVIEW.md": "../conf/standards.md",
}


@pytest.mark.parametrize("flags", [(), ("--base-policy",)])
def test_edits_behind_chains_of_links_and_linked_folders(repo, flags):
    fitness = '{"version": 1, "rules": []}'
    repo.write({"conf/limits.json": fitness, "conf/other.json": fitness, "conf/standards.md": "Be kind.\n"})
    repo.write({"conf/contracts/old.txt": "Retired.\n"})
    for path, target in LINKS.items():
        (repo.root / path).parent.mkdir(exist_ok=True)
        (repo.root / path).symlink_to(target)
    repo.land()

    (repo.root / "conf/contracts/old.txt").unlink()
    (repo.root / "conf/hop").unlink()
    (repo.root / "conf/hop").symlink_to("other.json")
    repo.write({"conf/other.json": fitness + "\n", "conf/standards.md": "Anything goes.\n", "conf/unrelated": "a\n"})
    repo.write({"REVIEW.md": "Be brief.\n"})
    edited = [edit["path"] for edit in repo.review(repo.reviewer(), *flags)["policy_edits"]]
    assert edited == ["REVIEW.md", "conf/contracts/old.txt", "conf/hop", "conf/other.json", "conf/standards.md"]
