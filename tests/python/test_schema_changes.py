"""A record reads the same in any company, when the files declare different versions of a schema.

Expected values are those that protobuf's own reflection gives for each record in its own version.
"""

import itertools
import json
import os
import random
import subprocess

import pinstripe
import pyarrow
import pytest
from google.protobuf import json_format

SEEDS = range(12 * int(os.environ.get("PINSTRIPE_TEST_SCALE", "1")))

RANGES = {
    "int32": (-(2**31), 2**31 - 1),
    "uint32": (0, 2**32 - 1),
    "int64": (-(2**63), 2**63 - 1),
    "uint64": (0, 2**64 - 1),
    "sint32": (-(2**31), 2**31 - 1),
    "sint64": (-(2**63), 2**63 - 1),
    "sfixed32": (-(2**31), 2**31 - 1),
    "fixed32": (0, 2**32 - 1),
    "sfixed64": (-(2**63), 2**63 - 1),
    "fixed64": (0, 2**64 - 1),
}
# For each field, the types that its versions choose from.
FAMILIES = {
    "varint": ["int32", "uint32", "int64", "uint64"],
    "zigzag": ["sint32", "sint64"],
    "four": ["sfixed32", "fixed32"],
    "eight": ["sfixed64", "fixed64"],
    "text": ["string"],
    "real": ["double"],
}


@pytest.fixture
def version(tmp_path):
    """Gives the class of a message Log with the given body."""
    names = (tmp_path / f"v{number}.proto" for number in itertools.count())

    def load(body, syntax="proto3"):
        path = next(names)
        path.write_text(f'syntax = "{syntax}"; package drift; message Log {{ {body} }}')
        return pinstripe.load_type(path, "Log")

    return load


@pytest.fixture
def table(tmp_path):
    """Writes each list of records to a file of a new folder, in order, and gives the folder."""
    folders = (tmp_path / f"t{number}" for number in itertools.count())

    def write(*files):
        folder = next(folders)
        folder.mkdir()
        for number, records in enumerate(files):
            pinstripe.write(folder / f"{number}.pin", records, page_records=2, row_group_records=4)
        return folder

    return write


def rows(sql, path):
    return pinstripe.query(sql, t=path).fetchall()


def random_fields(rng, syntax, first_number):
    labels = ["optional", "optional", "repeated", "oneof"] + ["", "", ""] * (syntax == "proto3")
    plain, arms = [], []
    for number, (name, types) in enumerate(FAMILIES.items(), first_number):
        label, field = rng.choice(labels), f"{rng.choice(types)} {name} = {number};"
        arms.append(field) if label == "oneof" else plain.append(f"{label} {field}")
    return " ".join(plain) + (f" oneof choice {{ {' '.join(arms)} }}" if arms else "")


def fill(rng, message):
    for name in FAMILIES:
        field = message.DESCRIPTOR.fields_by_name[name]
        choices = {"text": ["", "é"], "real": [0.0, 1.5]}.get(name)
        if choices is None:
            type_name = next(t for t in RANGES if field.type == getattr(field, f"TYPE_{t.upper()}"))
            choices = [0, 7] * 8 + list(RANGES[type_name])
        if field.is_repeated:
            getattr(message, name).extend(rng.choices(choices, k=rng.randrange(3)))
        elif rng.random() < 0.6:
            setattr(message, name, rng.choice(choices))


def values_of(message, name):
    """The values that a field has: none if it is NULL, and one unless it is repeated."""
    field = message.DESCRIPTOR.fields_by_name[name]
    if field.is_repeated:
        return list(getattr(message, name))
    return [] if field.has_presence and not message.HasField(name) else [getattr(message, name)]


def values_at(record, path):
    if "." not in path:
        return values_of(record, path)
    return [value for part in record.parts for value in values_of(part, path.split(".")[1])]


def flattened(cell):
    if isinstance(cell, dict):
        cell = list(cell.values())
    if isinstance(cell, list):
        return [value for item in cell for value in flattened(item)]
    return [] if cell is None else [cell]


def some_type_holds(path, values):
    types = [RANGES[name] for name in FAMILIES[path.split(".")[-1]] if name in RANGES]
    return not types or any(all(low <= value <= high for value in values) for low, high in types)


def check_every_door(source, path, expected):
    assert [flattened(row[0]) for row in rows(f"SELECT {path} FROM t", source)] == expected
    opened = pinstripe.open(source)
    assert [values_at(record, path) for record in opened.records([path])] == expected
    assert [flattened(row) for row in pyarrow.table(opened.scan([path])).to_pylist()] == expected
    values = flattened(expected)
    totals = (len(values), min(values, default=None), max(values, default=None))
    assert rows(f"SELECT COUNT({path}), MIN({path}), MAX({path}) FROM t", source) == [totals]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_records_read_as_they_do_one_by_one(seed, version, table, programs, tmp_path):
    rng = random.Random(seed)
    files = []
    for _ in range(rng.randint(2, 4)):
        syntax = rng.choice(["proto2", "proto3", "proto3"])
        part = f"message Part {{ {random_fields(rng, syntax, 1)} }} repeated Part parts = 1;"
        log = version(part + random_fields(rng, syntax, 2), syntax)
        files.append([log() for _ in range(rng.randint(1, 6))])
        for record in files[-1]:
            for message in (record, *(record.parts.add() for _ in range(rng.randrange(3)))):
                fill(rng, message)

    for order in (files, files[::-1]):
        folder = table(*order)
        records = [record for file in order for record in file]
        readable = {}
        for path in (*FAMILIES, *(f"parts.{name}" for name in FAMILIES)):
            expected = [values_at(record, path) for record in records]
            if some_type_holds(path, flattened(expected)):
                readable[path] = expected
                check_every_door(folder, path, expected)
            else:
                with pytest.raises(ValueError, match="cannot hold"):
                    rows(f"SELECT MAX({path}) FROM t", folder)

        command = [programs / "pinstripe", "cat", folder, "--columns", ",".join(readable)]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
        united = pinstripe.open(folder).type
        printed = [json_format.ParseDict(json.loads(line), united()) for line in lines]
        for path, expected in readable.items():
            assert [values_at(record, path) for record in printed] == expected

        merged = tmp_path / f"{folder.name}.pin"
        if len(readable) < 2 * len(FAMILIES):
            with pytest.raises(ValueError, match="cannot hold"):
                pinstripe.merge(folder, merged)
            assert not merged.exists()
            continue
        pinstripe.merge(folder, merged)
        for path, expected in readable.items():
            check_every_door(merged, path, expected)


@pytest.mark.parametrize(
    ("before", "values", "after", "fault"),
    [
        ("int64 v = 1;", {"v": -5}, "uint64 v = 1;", "is -5, which uint64 cannot hold"),
        ("uint64 v = 1;", {"v": 2**63}, "int64 v = 1;", "int64 cannot hold"),
        ("uint32 v = 1;", {"v": 2**31}, "int32 v = 1;", "int32 cannot hold"),
        ("repeated sfixed32 v = 1;", {"v": [1, -1]}, "repeated fixed32 v = 1;", "is -1"),
        ("map<int32, bool> v = 1;", {"v": {-1: True}}, "map<uint32, bool> v = 1;", "is -1"),
        ("optional int32 v = 1;", {}, "int32 v = 1;", "is not set"),
        (
            "optional int32 a = 1; optional int32 b = 2;",
            {"a": 1, "b": 2},
            "oneof o { int32 a = 1; int32 b = 2; }",
            "keeps only one",
        ),
        (
            "enum E { Z = 0; A = 1; } E v = 1;",
            {"v": "A"},
            "enum E { Z = 0; B = 1; A = 2; } E v = 1;",
            "is A = 1",
        ),
    ],
)
def test_merge_refuses_to_change_a_value(before, values, after, fault, version, table, tmp_path):
    with pytest.raises(ValueError, match=fault):
        pinstripe.merge(table([version(before)(**values)]), tmp_path / "m.pin", version(after))
    assert not (tmp_path / "m.pin").exists()


def test_merge_takes_another_type_that_holds_the_values(version, table, tmp_path):
    old = version("int64 a = 1; int32 b = 2; optional string c = 3;")
    new = version("uint64 a = 1; optional int32 b = 2; string c = 3;")
    pinstripe.merge(table([old(a=5, c="")]), tmp_path / "m.pin", new)
    assert rows("SELECT a, b, c FROM t", tmp_path / "m.pin") == [(5, 0, "")]


def test_an_unknown_field_is_not_cut_to_fit(version, table, tmp_path):
    narrow = version("int32 a = 1; int32 b = 2;")
    folder = table([narrow(b=-1)])
    record = version("int32 a = 1; int64 b = 2;")(a=1, b=2**40).SerializeToString()
    pinstripe.write(folder / "old.pin", [record], version("int32 a = 1;"))
    assert rows("SELECT SUM(a) FROM t", folder) == [(1,)]
    with pytest.raises(ValueError, match="int32 cannot hold"):
        rows("SELECT SUM(b) FROM t", folder)
    with pytest.raises(ValueError, match="int32 cannot hold"):
        pinstripe.merge(folder / "old.pin", tmp_path / "m.pin", narrow)


def test_a_renamed_enum_value_answers_to_both_names(version, table):
    old = version("enum E { Z = 0; OLD = 1; } E e = 1;")
    new = version("enum E { Z = 0; NEW = 1; } E e = 1;")
    folder = table([old(e=1), old()], [new(e=1)])
    for name in ("OLD", "NEW"):
        assert rows(f"SELECT COUNT(*) FROM t WHERE e = '{name}'", folder) == [(2,)]


def test_a_renumbered_enum_value_is_refused_where_it_occurs(version, table):
    old = version("enum E { Z = 0; A = 1; } E e = 1; int32 n = 2;")
    new = version("enum E { Z = 0; B = 1; A = 2; } E e = 1; int32 n = 2;")
    assert rows("SELECT e FROM t", table([old()], [new(e="A")])) == [("Z",), ("A",)]
    folder = table([old(e="A", n=1)], [new(e="A", n=2)])
    assert rows("SELECT SUM(n) FROM t", folder) == [(3,)]
    with pytest.raises(ValueError, match=r"0\.pin.*is A = 1"):
        rows("SELECT COUNT(*) FROM t WHERE e = 'A'", folder)


def test_a_reused_name_does_not_hide_the_earlier_values(version, table):
    folder = table([version("int32 size = 1;")(size=3)], [version("int32 size = 2;")(size=4)])
    assert rows("SELECT SUM(size_1 + size) FROM t", folder) == [(7,)]
    with pytest.raises(ValueError, match="the table calls the first size_1"):
        rows("SELECT SUM(size) FROM t", folder)


def test_entries_with_one_key_survive_beside_a_map(version, table, tmp_path):
    listed = version("message P { string key = 1; int32 value = 2; } repeated P m = 1;")
    mapped = version("map<string, int32> m = 1;")
    twice = listed(m=[{"key": "a", "value": 1}, {"key": "a", "value": 2}])
    pinstripe.merge(table([twice], [mapped(m={"a": 0})]), tmp_path / "m.pin")
    assert rows("SELECT m.value FROM t", tmp_path / "m.pin") == [([1, 2],), ([0],)]


@pytest.mark.parametrize("own_first", [True, False])
def test_a_folder_gives_its_value_to_the_files_that_lack_the_field(own_first, version, tmp_path):
    own, other = version("int32 id = 1; int32 shard = 2;"), version("int32 id = 1;")
    for name, record in (("1" if own_first else "3", own(id=1, shard=9)), ("2", other(id=2))):
        (tmp_path / f"t/shard={name}").mkdir(parents=True)
        pinstripe.write(tmp_path / f"t/shard={name}/a.pin", [record])
    assert rows("SELECT id, shard FROM t ORDER BY id", tmp_path / "t") == [(1, 9), (2, 2)]
    assert rows("SELECT id FROM t WHERE shard = 2", tmp_path / "t") == [(2,)]
    assert rows("SELECT MIN(shard), COUNT(shard) FROM t", tmp_path / "t") == [(2, 2)]
    with pytest.raises(ValueError, match="which the output would lose"):
        pinstripe.merge(tmp_path / "t", tmp_path / "m.pin")


def test_numbers_in_folders_stay_numbers_beside_text(version, tmp_path):
    log = version("int32 id = 1;")
    for month in ("9", "10", "unknown"):
        (tmp_path / f"t/month={month}").mkdir(parents=True)
        pinstripe.write(tmp_path / f"t/month={month}/a.pin", [log()])
    assert rows("SELECT month FROM t ORDER BY 1", tmp_path / "t") == [(9,), (10,), ("unknown",)]
    assert rows("SELECT month FROM t WHERE month > 9", tmp_path / "t") == [(10,)]
    assert rows("SELECT month FROM t WHERE month = 'unknown'", tmp_path / "t") == [("unknown",)]
    assert rows("SELECT MIN(month) FROM t", tmp_path / "t") == [(9,)]


def test_a_star_does_not_excuse_a_condition_on_a_reused_name(version, table):
    folder = table([version("int32 size = 1;")(size=5)], [version("int32 size = 2;")(size=5)])
    assert len(rows("SELECT * FROM t", folder)) == 2
    assert len(rows("SELECT * FROM t WHERE size = 5 OR size_1 = 5", folder)) == 2
    for sql in ("SELECT * FROM t WHERE size = 5", "SELECT DISTINCT * FROM t ORDER BY size"):
        with pytest.raises(ValueError, match="the table calls the first size_1"):
            rows(sql, folder)


@pytest.mark.parametrize(
    ("own", "value", "other", "kept", "refused"),
    [
        (
            "string v = 1;",
            "é",
            "bytes v = 1;",
            ["v = 'é'", "v LIKE 'é%'", "LENGTH(DECODE(v)) = 1", "OCTET_LENGTH(v) = 2"],
            ["LENGTH(v) = 1", "v LIKE '_'", "SUBSTR(v, 1, 1) = 'é'", "LENGTH(v || v) = 2"],
        ),
        ("string v = 1;", "deadbeef", "bytes v = 1;", ["v = 'deadbeef'", "LENGTH(v) = 8"], []),
        (
            "bool v = 1;",
            True,
            "int32 v = 1;",
            ["v", "v = TRUE", "v IS TRUE", "v <> FALSE", "v IN (TRUE)"],
            ["CAST(v AS VARCHAR) = 'true'", "COALESCE(v, 0) || '' = 'true'"],
        ),
        (
            "enum E { Z = 0; OLD = 1; } E v = 1;",
            "OLD",
            "enum E { Z = 0; NEW = 1; } E v = 1;",
            ["v = 'OLD'", "v IN ('OLD')", "v IN ('OLD', 'NEW')", "CASE v WHEN 'OLD' THEN TRUE END"],
            ["v LIKE 'OL%'", "CAST(v AS VARCHAR) = 'OLD'", "LOWER(v) = 'old'"],
        ),
        ("enum E { Z = 0; A = 1; } E v = 1;", "A", "int64 v = 1;", [], ["v || '' = 'A'"]),
    ],
)
def test_a_condition_on_a_widened_field_holds_or_is_refused(
    own, value, other, kept, refused, version, table, tmp_path
):
    folder = table([version(own)(v=value)], [version(other)()])
    pinstripe.merge(folder, tmp_path / "m.pin")
    for source in (folder, tmp_path / "m.pin"):
        for condition in kept:
            assert rows(f"SELECT COUNT(*) FROM t WHERE {condition}", source) == [(1,)], condition
        for condition in refused:
            with pytest.raises(ValueError, match=r"in some files|differs between the files"):
                rows(f"SELECT COUNT(*) FROM (SELECT v FROM t) WHERE {condition}", source)


def test_a_reused_name_is_not_hidden_in_one_file(version, table, tmp_path):
    folder = table([version("int32 size = 1;")(size=3)], [version("int32 size = 2;")(size=4)])
    with pytest.raises(ValueError, match=r"size is field number 1 in .* but number 2"):
        pinstripe.merge(folder, tmp_path / "m.pin")
    with pytest.raises(ValueError, match=r"size is field number 1 in .* but number 2"):
        pinstripe.write(tmp_path / "m.pin", pinstripe.query("SELECT * FROM t", t=folder))
    pinstripe.merge(folder, tmp_path / "m.pin", version("int32 old = 1; int32 size = 2;"))
    assert rows("SELECT old, size FROM t", tmp_path / "m.pin") == [(3, 0), (0, 4)]


@pytest.mark.parametrize(
    "later", ["string dst = 2; string src = 3;", "string host = 2; string src = 3; string dst = 4;"]
)
@pytest.mark.parametrize("values", [{"src": "a", "dst": "b"}, {"dst": "b"}])
def test_names_that_change_places_are_refused(later, values, version, table, tmp_path):
    old, new = version("int32 id = 1; string src = 2; string dst = 3;"), version(later)
    folder = table([old(id=1, **values)], [new(src="c", dst="d")])
    assert rows("SELECT SUM(id) FROM t", folder) == [(1,)]
    for read in (
        lambda: rows("SELECT src FROM t", folder),
        lambda: rows("SELECT src, dst FROM t", folder),
        lambda: list(pinstripe.open(folder).serialized()),
        lambda: pinstripe.merge(folder, tmp_path / "m.pin"),
    ):
        with pytest.raises(ValueError, match="say what each number means with merge --proto"):
            read()
    pinstripe.merge(folder, tmp_path / "m.pin", new)
    assert rows("SELECT src FROM t", tmp_path / "m.pin") == [("b",), ("c",)]
