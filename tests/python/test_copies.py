"""Writing a Table, a Scan or a Result gives the records that were stored."""

import pinstripe
import pytest

LINES = """{"port":22,"o":{},"t":"2024-05-01T12:00:00+02:00","l":[1,2]}
{"port":null,"o":{"k":1},"t":"2024-05-01 10:00:00.50","l":[]}
"""

SOURCES = {
    "table": pinstripe.open,
    "scan": lambda path: pinstripe.open(path).scan(limit=5),
    "condition": lambda path: pinstripe.open(path).scan(where="port = 22 OR port IS NULL"),
    "result": lambda path: pinstripe.query("SELECT * FROM t", t=path),
}


@pytest.fixture
def version(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(body, name="Log"):
        path = tmp_path / f"v{len(list(tmp_path.iterdir()))}.proto"
        path.write_text(f'syntax = "proto3"; package copies; message {name} {{ {body} }}')
        return pinstripe.load_type(path, name)

    return load


def stored(path):
    table = pinstripe.open(path)
    return table.proto, list(table.serialized())


def rows(sql):
    return pinstripe.query(sql).fetchall()


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize("is_json", [True, False])
def test_records_are_copied_exactly_and_stay_private(source, is_json, version, tmp_path):
    if is_json:
        (tmp_path / "in.jsonl").write_text(LINES)
        pinstripe.shred("in.jsonl", "in.pin")
    else:
        record = version("int32 port = 1; string later = 2;")(port=22, later="x")
        pinstripe.write("in.pin", [record.SerializeToString()], version("int32 port = 1;"))
    (tmp_path / "in.pin").chmod(0o600)
    own_type = pinstripe.open("in.pin").type
    pinstripe.write("a.pin", source("in.pin"))
    pinstripe.write("b.pin", source("in.pin"), own_type)
    with pinstripe.Writer("c.pin", own_type) as writer:
        writer.write_all(source("in.pin"))
    assert stored("a.pin") == stored("in.pin")
    for name in ("a.pin", "b.pin", "c.pin"):
        assert stored(name)[1] == stored("in.pin")[1]
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o600


def test_a_scan_of_json_keeps_its_spellings_and_its_whole_lists(version, tmp_path):
    (tmp_path / "in.jsonl").write_text(LINES)
    pinstripe.shred("in.jsonl", "in.pin")
    scan = pinstripe.open("in.pin").scan(["t", "l"], "l = 2")
    pinstripe.write("out.pin", scan)
    assert stored("out.pin")[1] == list(pinstripe.open("in.pin").serialized(["t", "l"], "l = 2"))
    assert rows("SELECT l FROM 'out.pin'") == [([1, 2],)]


def test_another_version_is_filled_by_number_and_another_type_by_name(version, tmp_path):
    pinstripe.write("in.pin", [version("int64 a = 1; int32 b = 2;")(a=-5)])
    (tmp_path / "in.pin").chmod(0o600)
    table = pinstripe.open("in.pin")
    pinstripe.write("newer.pin", table, version("int64 c = 1; optional int32 b = 2;"))
    assert rows("SELECT c, b FROM 'newer.pin'") == [(-5, 0)]
    with pytest.raises(ValueError, match="is -5, which uint64 cannot hold"):
        pinstripe.write("unsigned.pin", table, version("uint64 a = 1;"))
    with pinstripe.Writer("other.pin", version("int32 b = 1; int64 a = 2;", "Other")) as writer:
        writer.write_all(table)
    assert rows("SELECT a, b FROM 'other.pin'") == [(-5, 0)]
    assert (tmp_path / "other.pin").stat().st_mode & 0o777 == 0o600
    pinstripe.write("part.pin", table.scan(["a"]))
    assert rows("SELECT * FROM 'part.pin'") == [(-5,)]


def test_the_keys_of_folders_are_kept_or_refused(version, tmp_path):
    (tmp_path / "t/day=7").mkdir(parents=True)
    pinstripe.write("t/day=7/a.pin", [version("int32 a = 1;")(a=1)])
    pinstripe.write("own.pin", pinstripe.open("t"))
    pinstripe.write("given.pin", pinstripe.open("t"), version("int32 a = 1; int64 day = 2;"))
    assert rows("SELECT a, day FROM 'own.pin'") == rows("SELECT * FROM 'given.pin'") == [(1, 7)]
    with pytest.raises(ValueError, match="would lose day"):
        pinstripe.write("some.pin", pinstripe.open("t").scan(where="a = 1"))
