"""Records come through `query -o` and Parquet unchanged, and can rejoin their table.

Expected values are the inputs themselves: their JSON, or their wire bytes.
"""

import gzip
import json
import os
import random
import subprocess

import pinstripe
import pyarrow.parquet
import pytest
from pinstripe.parquet import from_parquet, to_parquet

SEEDS = range(6 * int(os.environ.get("PINSTRIPE_TEST_SCALE", "1")))

# For each key, values that SQL cannot tell apart, or that no one type holds.
VALUES = {
    "z": [None, 5],
    "e": [[], None, [1, 2]],
    "price": [1, 1.5, 2.0],
    "at": ["2024-05-01T12:00:00+02:00", "2024-05-01 10:00:00.50", "2024-05-01T10:00:00Z"],
    "v": [1, "x", None, [1, None], {"k": True}, 2**70],
    "o": [{}, None, {"p": None}, {"p": 1, "q": []}, {"q": [{"r": 1}, {"r": None}]}],
    "user-agent": ["a", None],
    "counts": [{str(number): number for number in range(10)}, {}],
}

# Each selects the records with an odd id.
WHOLE_QUERIES = [
    "SELECT * FROM t WHERE id % 2 = 1",
    "SELECT t.* FROM t WHERE id % 2 = 1 ORDER BY id LIMIT 1000",
    "WITH w AS (SELECT * FROM (SELECT * FROM t ORDER BY id DESC)) SELECT * FROM w WHERE id % 2 = 1",
    "SELECT * FROM t WHERE id % 4 = 1 UNION ALL SELECT * FROM t WHERE id % 4 = 3 ORDER BY id",
    "SELECT a.* FROM t a JOIN t b ON a.id = b.id WHERE b.id % 2 = 1",
    "SELECT * FROM t WHERE id IN (SELECT id FROM t WHERE id % 2 = 1)",
    "SELECT * FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY id) % 2 = 0",
]

OLD_PROTO = """syntax = "proto2"; package whole;
message Part { optional int32 n = 1; %s }
message Log { optional int32 id = 1; repeated Part parts = 2; extensions 100 to max; %s }
extend Log { optional string note = 100; }"""


@pytest.fixture
def run(programs, tmp_path):
    def run_command(*arguments, error=None):
        """With `error`, the command must fail with that text."""
        assert error != ""
        command = [programs / "pinstripe", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (done.returncode != 0) == bool(error), done.stderr
        assert not error or error in done.stderr
        return done.stderr if error else done.stdout

    return run_command


def shred_json(records, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = path.with_suffix(".jsonl")
    text.write_text("".join(json.dumps(record) + "\n" for record in records))
    pinstripe.shred(text, path, page_records=3)


def random_records(rng, ids):
    def record(number):
        keys = [key for key in VALUES if rng.random() < 0.8]
        return {"id": number} | {key: rng.choice(VALUES[key]) for key in keys}

    return [record(number) for number in ids]


def texts(records):
    """As text, since 1 and 1.0 are equal in Python."""
    return sorted(json.dumps(record, sort_keys=True) for record in records)


def printed(run, *paths):
    return texts(json.loads(line) for line in run("cat", *paths).splitlines())


@pytest.mark.parametrize("seed", SEEDS)
def test_json_records_pass_unchanged(seed, run, tmp_path):
    rng = random.Random(seed)
    records = random_records(rng, range(24))
    cut = rng.randrange(1, 24)
    shred_json(records[:cut], tmp_path / "t/a.pin")
    shred_json(records[cut:], tmp_path / "t/b.pin")
    for sql in WHOLE_QUERIES:
        run("query", "--table", "t=t", sql, "-o", "out.pin")
        assert printed(run, "out.pin") == texts(records[1::2]), sql
    assert printed(run, "t", "out.pin") == texts(records + records[1::2])

    keys = rng.sample(list(VALUES), 3)
    sql = (
        f'SELECT "{keys[0]}", id + 1 AS next, "{keys[1]}", "{keys[2]}" AS other FROM t ORDER BY id'
    )
    run("query", "--table", "t=t", sql, "-o", "out.pin")
    names = {keys[0]: keys[0], keys[1]: keys[1], keys[2]: "other"}
    assert printed(run, "out.pin") == texts(
        {"next": record["id"] + 1} | {names[key]: record[key] for key in names if key in record}
        for record in records
    )

    to_parquet(tmp_path / "t", tmp_path / "t.parquet")
    from_parquet(tmp_path / "t.parquet", tmp_path / "back.pin")
    assert printed(run, "t", "back.pin") == texts(records * 2)


def test_a_part_of_an_object_keeps_its_nulls_and_nothing_else(run, tmp_path):
    shred_json([{"o": {"p": None, "secret": 1}}, {"o": None}, {"o": {"p": 2}}], tmp_path / "t.pin")
    run("query", "SELECT o.p FROM 't.pin'", "-o", "out.pin")
    assert run("cat", "out.pin") == '{"o":{"p":null}}\n{"o":null}\n{"o":{"p":2}}\n'
    assert b"secret" not in (tmp_path / "out.pin").read_bytes()


def test_a_part_of_each_item_keeps_the_items_that_are_null(run, tmp_path):
    shred_json([{"items": [None, {"price": 1, "n": 2}]}, {"items": []}], tmp_path / "t.pin")
    run("query", "SELECT items.price FROM 't.pin'", "-o", "out.pin")
    assert run("cat", "out.pin") == '{"items":[null,{"price":1}]}\n{"items":[]}\n'


def test_parquet_refuses_to_lose_records_without_fields(tmp_path):
    shred_json([{}, {}], tmp_path / "t.pin")
    with pytest.raises(ValueError, match="have no fields"):
        to_parquet(tmp_path / "t.pin", tmp_path / "t.parquet")


def test_union_all_unites_the_schemas_of_its_tables(run, tmp_path):
    records = [{"id": 1, "v": None}, {"id": 2, "v": 1}, {"id": 3, "v": 1.5}]
    shred_json(records[:2], tmp_path / "a.pin")
    shred_json(records[2:], tmp_path / "b.pin")
    run("query", "SELECT * FROM 'a.pin' UNION ALL SELECT * FROM 'b.pin'", "-o", "out.pin")
    assert printed(run, "out.pin") == texts(records)


@pytest.fixture
def newer_records(tmp_path):
    """Writes t.pin under a schema that lacks some of its records' fields, and gives those."""
    (tmp_path / "old.proto").write_text(OLD_PROTO % ("", ""))
    (tmp_path / "new.proto").write_text(
        OLD_PROTO % ("optional int32 m = 2;", "optional int32 k = 3;")
    )
    log = pinstripe.load_type(tmp_path / "new.proto", "Log")
    records = [log(id=number, k=7, parts=[{"n": 0, "m": number}, {"n": 5}]) for number in range(6)]
    records[1].Extensions[log.DESCRIPTOR.file.extensions_by_name["note"]] = "hello"
    old = pinstripe.load_type(tmp_path / "old.proto", "Log")
    pinstripe.write(tmp_path / "t.pin", [record.SerializeToString() for record in records], old)
    return records


def read(path, like):
    return sorted(pinstripe.open(path).records(type=type(like[0])), key=lambda record: record.id)


def test_unknown_fields_and_extensions_pass_unchanged(newer_records, run, tmp_path):
    for sql in WHOLE_QUERIES:
        run("query", "--table", "t=t.pin", sql, "-o", "out.pin")
        assert read(tmp_path / "out.pin", newer_records) == newer_records[1::2], sql
    to_parquet(tmp_path / "t.pin", tmp_path / "t.parquet")
    from_parquet(tmp_path / "t.parquet", tmp_path / "back.pin")
    assert read(tmp_path / "back.pin", newer_records) == newer_records
    assert len(read(tmp_path / "*.pin", newer_records)) == 15


def test_a_condition_on_a_list_prunes_whole_records_too(newer_records, run, tmp_path):
    for record in newer_records:
        del record.parts[1]
    for table in ("'t.pin'", "(SELECT * FROM 't.pin' ORDER BY id)"):
        run("query", f"SELECT * FROM {table} WHERE parts.n = 0", "-o", "out.pin")
        assert read(tmp_path / "out.pin", newer_records) == newer_records


@pytest.mark.usefixtures("newer_records")
def test_fields_that_are_named_bring_no_unknown_ones(run):
    sql = "SELECT * FROM (SELECT id, parts, note FROM 't.pin')"
    run("query", sql, "-o", "out.pin")
    assert "pinstripe.result.Row" in run("inspect", "out.pin", "--schema")


def test_the_keys_of_folders_become_fields(newer_records, run, tmp_path):
    folder = tmp_path / "logs/day=2024-05-01/shard=7"
    folder.mkdir(parents=True)
    (tmp_path / "t.pin").rename(folder / "t.pin")
    run("query", "SELECT * FROM 'logs'", "-o", folder / "same.pin")
    assert read(folder / "same.pin", newer_records) == newer_records
    (folder / "same.pin").unlink()

    to_parquet(tmp_path / "logs", tmp_path / "t.parquet")
    from_parquet(tmp_path / "t.parquet", tmp_path / "back.pin")
    run("query", "SELECT * FROM 'logs'", "-o", "logs/all.pin")
    sql = "SELECT shard, COUNT(*) FROM t WHERE day = '2024-05-01' GROUP BY 1"
    assert pinstripe.query(sql, t=tmp_path / "back.pin").fetchall() == [(7, 6)]
    assert pinstripe.query(sql, t=tmp_path / "logs").fetchall() == [(7, 12)]
    assert {record.k for record in read(tmp_path / "logs", newer_records)} == {7}


def test_parquet_has_no_extra_columns_that_it_does_not_need(tmp_path):
    records = [{"id": 1, "o": {"tags": ["a"]}}]
    shred_json(records, tmp_path / "t.pin")
    to_parquet(tmp_path / "t.pin", tmp_path / "t.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "t.parquet")
    assert table.to_pylist() == records
    pyarrow.parquet.write_table(table.append_column("more", [[2]]), tmp_path / "t.parquet")
    from_parquet(tmp_path / "t.parquet", tmp_path / "back.pin")
    assert pinstripe.query("SELECT id, more FROM t", t=tmp_path / "back.pin").fetchall() == [(1, 2)]


def test_the_extensions_of_a_message_set_are_read(run, tmp_path):
    (tmp_path / "set.proto").write_text(
        """syntax = "proto2"; package sets;
        message Set { option message_set_wire_format = true; extensions 4 to max; }
        message Item { optional int32 n = 1; extend Set { optional Item item = 5; } }
        message Log { optional Set set = 1; }"""
    )
    # Group 1 holds the extension's number in field 2, and its message in field 3.
    item = b"\x0b\x10\x05\x1a\x02\x08\x2a\x0c"
    records = [b"\x0a\x08" + item, b"\x0a\x00", b""]
    pinstripe.write(tmp_path / "t.pin", records, pinstripe.load_type(tmp_path / "set.proto", "Log"))
    result = pinstripe.query('SELECT "set".(sets.Item.item).n FROM t', t=tmp_path / "t.pin")
    assert result.fetchall() == [(42,), (None,), (None,)]
    assert run("cat", "t.pin", "--limit", "1") == '{"set":{"[sets.Item.item]":{"n":42}}}\n'
    run("cat", "t.pin", "--columns", "set.item", error="stored whole")
    run("query", "SELECT * FROM 't.pin'", "-o", "out.pin")
    to_parquet(tmp_path / "out.pin", tmp_path / "t.parquet")
    from_parquet(tmp_path / "t.parquet", tmp_path / "back.pin")
    assert list(pinstripe.open(tmp_path / "back.pin").serialized()) == records


def test_an_ending_is_honoured_or_refused(run, tmp_path):
    sql = "SELECT 1 AS n"
    for name, text in (("r.ndjson", b'{"n":1}\n'), ("R.CSV", b"n\n1\n"), ("r.csv.gz", b"n\n1\n")):
        run("query", sql, "-o", name)
        written = (tmp_path / name).read_bytes()
        assert (gzip.decompress(written) if name.endswith(".gz") else written) == text
    run("query", sql, "-o", "R.PIN")
    assert run("cat", "R.PIN") == '{"n":"1"}\n'
    for error, *arguments in (
        [".parquet files cannot be written", "x.parquet"],
        [".tsv files cannot be written", "x.tsv"],
        ["its ending stands for binary records", "x.pb"],
        ["a .pin file is compressed inside", "x.pin.gz"],
        ["its ending stands for CSV", "x.csv", "--to", "json"],
    ):
        run("query", sql, "-o", *arguments, error=error)
    assert not list(tmp_path.glob("x.*"))


@pytest.mark.parametrize("name", ["r.pin", "r.csv", "r.jsonl", "r.parquet"])
def test_an_output_spares_other_files_and_is_as_private_as_its_input(name, run, tmp_path):
    def export(source, *, overwrite=False, error=None):
        if name != "r.parquet":
            flags = ["--overwrite"] * overwrite
            run("query", f"SELECT * FROM '{source}'", "-o", name, *flags, error=error)
        elif error:
            with pytest.raises(FileExistsError):
                to_parquet(tmp_path / source, output)
        else:
            to_parquet(tmp_path / source, output, overwrite=overwrite)

    output = tmp_path / name
    shred_json([{"id": 1, "n": 2}], tmp_path / "t.pin")
    (tmp_path / "t.pin").chmod(0o600)
    run("query", "SELECT * FROM 't.pin' LIMIT 0", "-o", "none.pin")
    output.write_bytes(b"\x00\x01 something else")
    export("t.pin", error="exists and does not seem to be")
    assert output.read_bytes() == b"\x00\x01 something else"
    export("t.pin", overwrite=True)
    assert output.stat().st_mode & 0o077 == 0
    written = output.read_bytes()
    export("t.pin")
    export("none.pin", error="and the output has none")
    assert output.read_bytes() == written
    assert not list(tmp_path.glob("*partial"))


DISTINCT_QUERIES = [
    "SELECT DISTINCT * FROM t WHERE id % 2 = 1",
    "SELECT DISTINCT * FROM (SELECT * FROM t UNION ALL SELECT * FROM t) WHERE id % 2 = 1",
    "SELECT * FROM (SELECT DISTINCT * FROM t ORDER BY id) WHERE id % 2 = 1",
    "SELECT * FROM t WHERE id % 4 = 1 UNION SELECT * FROM t WHERE id % 2 = 1 ORDER BY id",
    "SELECT * FROM t INTERSECT SELECT * FROM t WHERE id % 2 = 1",
    "SELECT * FROM t INTERSECT ALL SELECT * FROM t WHERE id % 2 = 1",
    "SELECT * FROM t EXCEPT SELECT * FROM t WHERE id % 2 = 0",
    "SELECT * FROM t EXCEPT ALL SELECT * FROM t WHERE id % 2 = 0",
]


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_distinct_json_records_pass_unchanged(seed, run, tmp_path):
    # DISTINCT cannot compare lists and objects.
    records = [
        {key: value for key, value in record.items() if key not in ("e", "v", "o", "counts")}
        | {"v": [1, "x", None][record["id"] % 3]}
        for record in random_records(random.Random(seed), range(24))
    ]
    shred_json(records[:9], tmp_path / "t/a.pin")
    shred_json(records[9:], tmp_path / "t/b.pin")
    for sql in DISTINCT_QUERIES:
        run("query", "--table", "t=t", sql, "-o", "out.pin")
        assert printed(run, "t", "out.pin") == texts(records + records[1::2]), sql


@pytest.fixture
def write_flat(tmp_path):
    """Writes pairs of id and k under a schema that has only id, and gives their wire bytes."""
    (tmp_path / "flat.proto").write_text('syntax = "proto3"; message Flat { int32 id = 1; }')
    flat = pinstripe.load_type(tmp_path / "flat.proto", "Flat")

    def write(name, *pairs):
        records = [bytes([8, number] + ([16, k] if k else [])) for number, k in pairs]
        pinstripe.write(tmp_path / name, records, flat)
        return records

    return write


def test_distinct_records_keep_their_unknown_fields(write_flat, run, tmp_path):
    records = write_flat("t.pin", (1, 7), (2, 8), (3, 0), (4, 9), (5, 9))
    for sql in DISTINCT_QUERIES:
        run("query", "--table", "t=t.pin", sql, "-o", "out.pin")
        both = pinstripe.open(tmp_path / "*.pin").serialized()
        assert sorted(both) == sorted(records + records[::2]), sql


def test_records_that_differ_only_in_unknown_fields_are_not_taken_for_one(write_flat, run):
    write_flat("a.pin", (1, 7))
    write_flat("b.pin", (1, 8))
    for sql in (
        "SELECT DISTINCT * FROM '?.pin'",
        "SELECT * FROM 'a.pin' UNION SELECT * FROM 'b.pin'",
    ):
        run("query", sql, "-o", "out.pin", error="only one would be kept")
    run("query", "SELECT DISTINCT id FROM '?.pin'", "-o", "out.pin")
    assert run("query", "SELECT id FROM 'out.pin'", "--to", "json") == '{"id":1}\n'


def test_a_star_beside_more_is_refused_only_if_there_are_unknown_fields(write_flat, run):
    write_flat("known.pin", (1, 0))
    write_flat("unknown.pin", (1, 7))
    for sql in ("SELECT *, id + 1 AS n FROM t", "SELECT a.*, b.id AS n FROM t a, t b"):
        run("query", "--table", "t=known.pin", sql, "-o", "out.pin")
        error = "fields that their schema lacks"
        run("query", "--table", "t=unknown.pin", sql, "-o", "out.pin", error=error)
    run("query", "SELECT id, id + 1 AS n FROM 'unknown.pin'", "-o", "out.pin")


def test_a_second_copy_of_a_key_keeps_its_spelling(run, tmp_path):
    records = [
        {"id": 1, "n": 9, "at": "2024-05-01T12:00:00+02:00", "l": []},
        {"id": 2, "n": 1.5, "at": None, "l": 3},
        {"id": 3, "n": None, "l": [1, 2]},
    ]
    shred_json(records, tmp_path / "t.pin")
    for key in ("n", "at", "l"):
        for sql in (
            f'SELECT "{key}", "{key}" AS b FROM t',
            f'SELECT x."{key}", y."{key}" AS b FROM t x JOIN t y ON x.id = y.id ORDER BY x.id',
        ):
            run("query", "--table", "t=t.pin", sql, "-o", "out.pin")
            assert printed(run, "out.pin") == texts(
                {key: record[key], "b": record[key]} if key in record else {} for record in records
            ), sql


@pytest.mark.parametrize(
    ("sql", "plain", "spelled"),
    [
        ("z, l.n * 2 AS d", {"z": 2}, {"z": None}),
        ("l.n, l.n * 2 AS d", {"l": [{"n": 2}]}, {"l": []}),
        ("l.n, l.n * 2 AS d", {"l": [{"n": 2}]}, {"l": [None]}),
        ("l.n, l.n * 2 AS d", {"l": [{"n": 2}]}, {"l": [{"n": 1.5}]}),
        ("l, l AS m", {"l": [{"n": 2}]}, {"l": {"n": 2}}),
        ("v.k", {"v": "text"}, {"v": {"k": None}}),
    ],
)
def test_a_derived_type_is_refused_only_if_it_loses_a_spelling(sql, plain, spelled, run, tmp_path):
    records = [{"z": 1, "l": [{"n": 1}], "v": {"k": 1}}, {"v": 5}]
    shred_json([*records, plain], tmp_path / "plain.pin")
    shred_json([*records, spelled], tmp_path / "spelled.pin")
    run("query", f"SELECT {sql} FROM 'plain.pin'", "-o", "out.pin")
    run("query", f"SELECT {sql} FROM 'spelled.pin'", "-o", "out.pin", error="would change the JSON")
    sql = "SELECT CAST(z AS BIGINT) AS z, CAST(l.n AS DOUBLE) AS n FROM 'spelled.pin'"
    run("query", sql, "-o", "out.pin")
