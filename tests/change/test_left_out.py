from support.sandbox import AVERAGE, rule_yaml

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nTOP_SECRET\n-----END OPENSSH PRIVATE KEY-----\n"


def test_secrets_reach_no_prompt_by_any_road(repo):
    context = {"unchanged_matching_files": True}
    rules = rule_yaml(include="**", reference_files=[{"path": ".env.old"}], additional_context=context)
    repo.land({".deepreview": rules, ".env.old": "TOP_SECRET\n", ".env.gone": "TOP_SECRET=1\n", "tls.pem": KEY})
    (repo.root / ".env.gone").unlink()
    repo.write(
        {"app/.env": "TOP_SECRET\n", "deploy": KEY, "conf.py": f'KEY = """{KEY}"""\n', ".env.example": "SAMPLE\n"}
    )
    reviewer = repo.reviewer()
    result = repo.review(reviewer, "--no-cache")
    planned = [repo.read(task["prompt_file"]) for task in repo.json("plan", "--no-cache")["tasks"]]
    everything = "".join(reviewer.prompts + planned)
    assert "SAMPLE" in everything
    assert "TOP_SECRET" not in everything
    assert {entry["path"] for entry in result["skipped"]} == {".env.gone", "app/.env", "deploy"}


def test_a_rule_still_fires_on_what_general_leaves_out(repo):
    repo.land({".deepreview": rule_yaml(include="*.lock"), ".deep-review/config.yaml": "exclude: docs/**\n"})
    repo.write({"cargo.lock": "pinned\n", "docs/a.md": "words\n"})
    result = repo.review(repo.reviewer())
    assert [(task["rule"], task["files"]) for task in result["tasks"]] == [("style", ["cargo.lock"])]
    assert {entry["path"] for entry in result["skipped"]} == {"cargo.lock", "docs/a.md"}


def test_a_change_that_is_all_left_out_gets_no_approval(repo):
    repo.write({"yarn.lock": "pinned\n"})
    assert repo.review(repo.reviewer())["verdict"] is None


def test_a_text_file_past_the_limit_is_incomplete_and_the_rest_is_reviewed(repo):
    repo.write({"stats.py": AVERAGE, "dump.sql": b"insert into t values (1);\n" * 800_000})
    reviewer = repo.reviewer()
    result = repo.review(reviewer)
    assert result["verdict"] == "INCOMPLETE"
    assert sorted((task["status"], task["files"]) for task in result["tasks"]) == [
        ("incomplete", ["dump.sql"]),
        ("passed", ["stats.py"]),
    ]


def test_a_change_past_the_limit_is_refused_before_any_call(repo):
    repo.write({f"table{n}.csv": "1\n" * 450_000 for n in range(5)})
    reviewer = repo.reviewer()
    done = repo.run("review", "--reviewer", reviewer.spec)
    assert (done.returncode, "2,000,000" in done.stderr, reviewer.prompts) == (2, True, [])


def test_an_enormous_file_is_not_read(repo):
    repo.write({"stats.py": AVERAGE})
    with (repo.root / "disk.img").open("wb") as image:
        image.truncate(10**9)
    assert repo.review(repo.reviewer())["skipped"] == [{"path": "disk.img", "reason": "binary"}]


def test_a_file_that_is_named_is_reviewed_and_one_in_a_named_folder_is_not(repo):
    repo.write({"vendor/a.py": "a = 'NAMED'\n", "web/b.min.js": "b = 'IN_FOLDER'\n"})
    reviewer = repo.reviewer()
    result = repo.review(reviewer, "vendor/a.py", "web")
    [prompt] = reviewer.prompts
    assert ("NAMED" in prompt, "IN_FOLDER" in prompt) == (True, False)
    assert [entry["path"] for entry in result["skipped"]] == ["web/b.min.js"]


def test_a_config_cannot_exclude_its_own_edit_even_behind_a_link(repo):
    repo.write({"vendor/settings/config.yaml": "jobs: 2\n"})
    (repo.root / ".deep-review").mkdir()
    (repo.root / ".deep-review/config.yaml").symlink_to("../vendor/settings/config.yaml")
    repo.land()
    repo.write({"vendor/settings/config.yaml": "exclude: ['**']\n", "stats.py": AVERAGE})
    assert [task["files"] for task in repo.review(repo.reviewer())["tasks"]] == [["vendor/settings/config.yaml"]]
