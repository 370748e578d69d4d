import json

from deepreview.policy.published import FILES, published_schema


def test_a_schema_is_printed(folder):
    assert json.loads(folder.run("schema", "job").stdout) == published_schema("job")


def test_the_names_are_listed(folder):
    assert [line.split()[0] for line in folder.run("schema").stdout.splitlines()] == list(FILES)


def test_an_unknown_name_gets_a_suggestion(folder):
    done = folder.run("schema", "jobs")
    assert done.returncode == 2
    assert "Did you mean 'job'?" in done.stderr
