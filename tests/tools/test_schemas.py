from support.schemas import named


def test_named_schemas_are_listed_and_so_is_a_broken_one(repo):
    repo.commit({named("config"): "summary: Settings\nmatchers: conf/*", ".deepschema.README.md.yml": ""})
    repo.write({named("broken"): "["})
    good, broken = repo.tool("get_named_schemas")
    assert good == {"name": "config", "summary": "Settings", "matchers": ["conf/*"]}
    assert broken["name"] == f"PARSE_ERROR:{named('broken')}"
