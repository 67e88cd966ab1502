"""A JSON key that is no identifier is shown, and can be written, as it is."""

import json
import subprocess

import pinstripe
import pyarrow
import pytest

RECORD = {
    "日本": {"имя": "東京"},
    "@t": 1,
    "user-agent": None,
    "log.level": "warn",
    "log": {"file": "a"},
    'say "\\"': True,
}


@pytest.fixture
def command(programs, tmp_path):
    def run(*arguments):
        done = subprocess.run(
            [programs / "pinstripe", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        return done.stdout or done.stderr

    (tmp_path / "t.json").write_text(json.dumps(RECORD))
    run("shred", "t.json", "-o", "t.pin")
    return run


def test_the_paths_that_inspect_shows_select_their_columns(command):
    shown = json.loads(command("inspect", "t.pin", "--json"))["columns"]
    expected = {
        "日本": "日本",
        "日本.имя": "日本",
        '"@t"': "@t",
        '"user-agent__spelling"': "user-agent",
        '"log.level"': "log.level",
        "log": "log",
        "log.file": "log",
        '"say ""\\"""': 'say "\\"',
    }
    assert [column["column"] for column in shown] == list(expected)
    assert '\n  "log.level"  ' in command("inspect", "t.pin")
    for path, key in (expected | {"log.level": "log.level", "@t": "@t"}).items():
        assert json.loads(command("cat", "t.pin", "--columns", path)) == {key: RECORD[key]}, path


def test_the_schema_shows_keys_and_reads_them_again(command, tmp_path):
    proto = command("inspect", "t.pin", "--schema")
    assert 'json_name = "日本"' in proto
    (tmp_path / "t.proto").write_text(proto)
    command("shred", "t.json", "-o", "again.pin", "--proto", "t.proto")
    assert json.loads(command("cat", "again.pin")) == RECORD


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("SELECT user-agent FROM 't.pin'", 'did you mean "user-agent"?'),
        ("SELECT имя FROM 't.pin'", "did you mean 日本.имя?"),
        ("SELECT @t FROM 't.pin'", "put a name with @ in double quotes"),
        ("SELECT 1 FROM t.pin", "put the path of a file in single quotes"),
        ("SELECT 1 FROM 't.pin' WHERE log.file = \"warning\"", "A string goes in single quotes"),
        ("SELECT 1 FROM 't.pin' WHERE log = 'a'", "its fields are file"),
        ("SELECT AVG(log.file) FROM 't.pin'", "TRY_CAST(... AS DOUBLE) makes such values NULL"),
    ],
)
def test_a_mistake_says_what_to_write(command, sql, hint):
    assert hint in command("query", sql)


def test_results_and_arrow_keep_their_names(command, tmp_path):
    names = {"数": True, "a-b": False, 'say "\\"': True}
    pinstripe.write(tmp_path / "arrow.pin", pyarrow.Table.from_pylist([names]))
    command("query", "SELECT * FROM 'arrow.pin'", "-o", "result.pin")
    assert json.loads(command("cat", "arrow.pin")) == names
    assert json.loads(command("cat", "result.pin")) == names
