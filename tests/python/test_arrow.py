"""Arrow and Parquet, in and out. Expected values come from protobuf's reflection and pyarrow."""

import json
import random
import subprocess
import sys
from collections.abc import MutableSequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path

import duckdb
import pandas
import pinstripe
import polars
import pyarrow as pa
import pyarrow.parquet
import pytest

PARQUET_SAMPLES = Path(__file__).resolve().parents[3] / "shared/data/parquet"


def as_row(message):
    def value_of(field, value):
        if field.enum_type is not None:
            return field.enum_type.values_by_number[value].name
        return value if field.message_type is None else as_row(value)

    def member(field):
        value = getattr(message, field.name)
        if field.message_type is not None and field.message_type.GetOptions().map_entry:
            return dict(value)
        if isinstance(value, MutableSequence):
            return [value_of(field, item) for item in value]
        return (
            None
            if field.has_presence and not message.HasField(field.name)
            else value_of(field, value)
        )

    return {field.name: member(field) for field in message.DESCRIPTOR.fields}


def checked_table(source):
    table = pa.table(source)
    table.validate(full=True)
    return table


@pytest.fixture
def through_file(tmp_path):
    def write_and_read(source, message_type=None, **scan):
        pinstripe.write(tmp_path / "t.pin", source, message_type, page_records=7)
        return checked_table(pinstripe.open(tmp_path / "t.pin").scan(**scan))

    return write_and_read


def test_a_scan_holds_what_the_records_do(requests):
    table = pinstripe.open(requests)
    rows = checked_table(table.scan()).slice(0, 2500).to_pylist(maps_as_pydicts="strict")
    assert rows == [as_row(record) for record in islice(table.records(), 2500)]


def test_a_scan_picks_records_and_leaves_them_unpruned(requests):
    table = pinstripe.open(requests)
    scan = table.scan(["spans.name", "status", "labels.value"], "spans.duration_us > 9000", 50)
    picked = (r for r in table.records() if any(span.duration_us > 9000 for span in r.spans))
    expected = [
        {"spans": [{"name": s.name} for s in r.spans], "status": r.status, "labels": dict(r.labels)}
        for r in islice(picked, 50)
    ]
    assert len(expected) == 50
    assert checked_table(scan).to_pylist(maps_as_pydicts="strict") == expected


def test_arrow_goes_back_into_the_same_records(requests, request_type, tmp_path):
    table = pinstripe.open(requests)
    pinstripe.write(tmp_path / "copy.pin", checked_table(table.scan()), request_type)
    assert list(pinstripe.open(tmp_path / "copy.pin").records()) == list(table.records())


def test_a_sorted_result_nests_as_the_records_do(requests):
    result = pinstripe.query(
        "SELECT * FROM t ORDER BY latency_ms DESC, time_us LIMIT 20", t=requests
    )
    slowest = sorted(pinstripe.open(requests).records(), key=lambda r: (-r.latency_ms, r.time_us))
    rows = checked_table(result).to_pylist(maps_as_pydicts="strict")
    assert rows == [as_row(record) for record in slowest[:20]]


def test_other_engines_read_scans_and_results(requests):
    total = sum(len(record.spans) for record in pinstripe.open(requests).records())
    scan = pinstripe.open(requests).scan(["spans.name", "method"])
    assert duckdb.sql("SELECT SUM(len(spans)) FROM scan").fetchall() == [(total,)]
    assert polars.DataFrame(scan)["spans"].list.len().sum() == total
    result = pinstripe.query("SELECT method, COUNT(spans) AS n FROM t GROUP BY 1", t=requests)
    assert pandas.DataFrame.from_arrow(result)["n"].sum() == total


def test_a_stream_can_be_dropped_half_read(requests):
    reader = pa.RecordBatchReader.from_stream(pinstripe.open(requests))
    batch = reader.read_next_batch()
    reader.close()
    assert batch["time_us"][0].as_py() == next(pinstripe.open(requests).records()).time_us


def test_batches_split_before_offsets_overflow(requests):
    def scan(max_offset):
        options = {"stores": pinstripe._stores.Stores(None, None), "max_offset": max_offset}
        return pinstripe.Scan(bytes(requests), {**options, "limit": 3000})

    split = checked_table(scan(5000))
    assert max(len(chunk.buffers()[2]) for chunk in split["url"].chunks) <= 5000
    assert split.to_pylist() == checked_table(scan(2**31 - 1)).to_pylist()
    with pytest.raises(ValueError, match="one record is too large"):
        pa.table(scan(10))


def test_recursion_empty_messages_and_unnamed_enums(edge, through_file):
    tree = edge("Tree")(n=1, child={"n": 2, "kids": [{"n": 3}]})
    assert through_file([tree]).to_pylist() == [
        {"n": 1, "child": tree.child.SerializeToString(), "kids": []}
    ]
    markers = [edge("Markers")(one={}, many=[{}, {}]), edge("Markers")()]
    table = through_file(markers, columns=["one", "many"])
    assert table.to_pydict() == {"one": [True, None], "many": [[True, True], []]}
    assert through_file(table, edge("Markers"), columns=["one", "many"]) == table
    grades = through_file([edge("Flat")(grade=grade) for grade in (2, -7, 0)], columns=["grade"])
    assert grades["grade"].to_pylist() == ["HIGH", "-7", "UNGRADED"]


def test_times_beyond_nanoseconds_need_microseconds(edge, through_file):
    first_day = [edge("Known")(stamp={"seconds": -62135596800}, elapsed={"nanos": 2000})]
    with pytest.raises(ValueError, match=r"stamp.*0001-01-01.*microseconds"):
        through_file(first_day)
    assert through_file(first_day, columns=["stamp", "elapsed"], microseconds=True).to_pylist() == [
        {"stamp": datetime(1, 1, 1, tzinfo=UTC), "elapsed": timedelta(microseconds=2)}
    ]


def test_a_string_that_is_not_utf8_is_refused(root, through_file):
    document = pinstripe.load_type(root / "testdata/document.proto")
    with pytest.raises(ValueError, match=r"Name\.Url.*not UTF-8"):
        through_file([b"\x08\x01\x1a\x03\x12\x01\xff"], document)


SCALARS = {
    pa.null(): [None],
    pa.bool_(): [True, False],
    pa.int8(): [-128, 0, 127],
    pa.uint16(): [0, 65535],
    pa.int32(): [-(2**31), 0],
    pa.uint32(): [2**32 - 1],
    pa.int64(): [-(2**63), 0, 2**63 - 1],
    pa.uint64(): [0, 2**64 - 1],
    pa.float32(): [0.5, -0.0, float("inf")],
    pa.float64(): [0.1, 0.0],
    pa.string(): ["", "é", "longer than twelve bytes"],
    pa.binary(): [b"", b"\0\xff"],
    pa.date32(): [date(1, 1, 1), date(2024, 2, 29)],
    pa.time32("ms"): [time(23, 59, 59, 999000)],
    pa.timestamp("us"): [datetime(1969, 12, 31, 23, 59, 59, 1), datetime(9999, 1, 1)],
    pa.timestamp("s", "Asia/Tokyo"): [datetime(1970, 1, 1, tzinfo=UTC)],
    pa.duration("ms"): [timedelta(milliseconds=-1500), timedelta()],
    pa.decimal128(38, 2): [
        Decimal("-0.05"),
        Decimal("9" * 13 + ".99"),
        Decimal("1e30"),
        Decimal(0),
    ],
    pa.decimal128(20, 0): [Decimal(2**63 - 1)],
}


def random_type(rng, depth=0):
    shape = rng.choice(["scalar", "scalar", "list", "map", "struct"] if depth < 3 else ["scalar"])
    if shape == "list":
        return pa.list_(random_type(rng, depth + 1))
    if shape == "map":
        return pa.map_(
            rng.choice([pa.string(), pa.int8(), pa.binary()]), random_type(rng, depth + 1)
        )
    if shape == "struct":
        return random_struct(rng, depth + 1)
    return rng.choice(list(SCALARS))


def random_struct(rng, depth=0):
    names = ["a", "A", "a_nulls", "a b", "1", "é", "items", "[x]", "AEntry", "key"]
    return pa.struct([(n, random_type(rng, depth)) for n in rng.sample(names, rng.randint(1, 4))])


def random_value(rng, of, null_share):
    def some(make):
        return [make() for _ in range(rng.choice([0, 1, 3]))]

    if rng.random() < null_share:
        return None
    if pa.types.is_map(of):
        keys = SCALARS[of.key_type]
        return some(lambda: (rng.choice(keys), random_value(rng, of.item_type, null_share)))
    if pa.types.is_list(of):
        return some(lambda: random_value(rng, of.value_type, null_share))
    if pa.types.is_struct(of):
        return {field.name: random_value(rng, field.type, null_share) for field in of}
    return rng.choice(SCALARS[of])


@pytest.mark.parametrize("seed", range(150))
def test_random_tables_come_back_the_same(seed, through_file):
    rng = random.Random(seed)
    columns = random_struct(rng)
    null_share = rng.choice([0, 0.3])
    arrays = [[random_value(rng, f.type, null_share) for _ in range(30)] for f in columns]
    table = pa.table(arrays, schema=pa.schema(columns)).slice(rng.randint(0, 9))
    back = through_file(table if seed % 2 else table.to_reader(max_chunksize=11))
    assert back.schema == table.schema
    assert back.to_pylist() == table.to_pylist()


def test_other_layouts_keep_their_values(through_file):
    texts = ["short", None, "longer than twelve bytes"]
    lists = [[1, None], None, [3, 4]]
    table = pa.table(
        {
            "large": pa.array(texts, pa.large_string()),
            "view": pa.array(texts, pa.string_view()),
            "coded": pa.array(texts).dictionary_encode(),
            "fixed": pa.array([b"ab", None, b"cd"], pa.binary(2)),
            "half": pa.array([1.5, -(2.0**-24), None]).cast(pa.float16()),
            "large_list": pa.array(lists, pa.large_list(pa.int64())),
            "fixed_list": pa.array(lists, pa.list_(pa.int64(), 2)),
            "list_view": pa.array(lists, pa.list_view(pa.int64())),
            "empty": pa.array([{}, None, {}], pa.struct([])),
        }
    )
    assert through_file(table).to_pylist() == table.to_pylist()
    assert through_file(table.slice(1)).to_pylist() == table.slice(1).to_pylist()
    frame = polars.DataFrame({"a b": [[1], []], "c": ["x", None]})
    assert through_file(frame).to_pylist() == frame.to_dicts()


def test_derived_files_match_by_name(tmp_path):
    pinstripe.write(tmp_path / "1.pin", pa.table({"a": [1], "b c": [10]}))
    pinstripe.write(tmp_path / "2.pin", pa.table({"b c": [20], "a": [2], "d": [[None, 1]]}))
    assert pinstripe.query('SELECT SUM(a), SUM("b c") FROM t', t=tmp_path).fetchall() == [(3, 30)]
    assert checked_table(pinstripe.open(tmp_path))["d"].to_pylist() == [[], [None, 1]]


MAP = pa.map_(pa.string(), pa.int64())


@pytest.mark.parametrize(
    "arrays",
    [
        [pa.array([5]), pa.array([None])],
        [pa.array([True]), pa.array([None])],
        [pa.array([1500], pa.timestamp("ms", "UTC")), pa.array([1], pa.timestamp("s", "UTC"))],
        [pa.array([2**40]), pa.array([1], pa.int8())],
        [pa.array([2**40]), pa.array([1], pa.int32())],
        [pa.array([Decimal("0.25")]), pa.array([Decimal("0.5")])],
        [pa.array([[("k", None)]], MAP), pa.array([[("k", 1)]], MAP)],
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_files_and_unions_of_differing_types_alter_nothing(arrays, step, tmp_path):
    for name, array in zip("ab", arrays[::step], strict=True):
        pinstripe.write(tmp_path / f"{name}.pin", pa.table({"x": array}))
    expected = [array[0].as_py() for array in arrays[::step]]
    assert checked_table(pinstripe.open(tmp_path))["x"].to_pylist() == expected
    if arrays[0].type != MAP:
        sql = f"SELECT x FROM '{tmp_path}/a.pin' UNION ALL SELECT x FROM '{tmp_path}/b.pin'"
        assert checked_table(pinstripe.query(sql))["x"].to_pylist() == expected


def test_columns_keep_their_names(programs, tmp_path):
    pinstripe.write(tmp_path / "t.pin", pa.table({"a b": [1], "a_b": [2]}))
    assert pinstripe.query('SELECT a_b, "a b" FROM t', t=tmp_path / "t.pin").fetchall() == [(2, 1)]
    for folder in ("lists", "results"):
        (tmp_path / folder).mkdir()
    for value, name in enumerate(["価格", "数量"]):
        pinstripe.write(
            tmp_path / f"lists/{value}.pin", pa.table({name: [[None] * value + [7, None]]})
        )
        sql, result = f'SELECT {value} AS "{name}"', tmp_path / f"results/{value}.pin"
        subprocess.run([programs / "pinstripe", "query", sql, "-o", result], check=True)
    lists = checked_table(pinstripe.open(tmp_path / "lists")).to_pydict()
    assert lists == {"価格": [[7, None], []], "数量": [[], [None, 7, None]]}
    results = checked_table(pinstripe.open(tmp_path / "results")).to_pydict()
    assert results == {"価格": [0, None], "数量": [None, 1]}


def test_decimals_are_numbers_and_an_index_is_a_column(through_file, tmp_path):
    prices = [Decimal("9.50"), Decimal("10.25")]
    frame = pandas.DataFrame({"id": [10, 11], "price": prices}).set_index("id")
    assert through_file(frame).to_pydict() == {"id": [10, 11], "price": prices}
    assert pinstripe.query("SELECT MAX(price) FROM t", t=tmp_path).fetchall() == [(10.25,)]


def test_folder_keys_are_columns(tmp_path):
    for day in (1, 2):
        (tmp_path / f"day={day}").mkdir()
        pinstripe.write(tmp_path / f"day={day}/t.pin", pa.table({"n": [10 * day]}))
    assert checked_table(pinstripe.open(tmp_path)).to_pydict() == {"n": [10, 20], "day": [1, 2]}
    assert checked_table(pinstripe.open(tmp_path).scan(["day"], "n > 10")).to_pydict() == {
        "day": [2]
    }


@pytest.mark.parametrize(
    ("type_name", "columns", "complaint"),
    [
        (None, {"i": [pa.MonthDayNano([1, 0, 0])]}, "column i is a calendar interval"),
        (None, {"d": pa.array([1], pa.decimal256(50, 0))}, "column d is a decimal of over 38"),
        (None, {"t": pa.array([2**62], pa.timestamp("s"))}, "row 1: column t: .* cannot hold"),
        (None, {"d": [Decimal("0.12345678901234567891")]}, "cannot hold all of 0.123"),
        ("Flat", {"i23": [1]}, "column i23 has no field in edge3.Flat"),
        ("Flat", {"i32": [1, 2**31]}, "row 2: column i32: int32 cannot hold 2147483648"),
        ("Flat", {"u64": [-1]}, "cannot hold -1"),
        ("Flat", {"i64": [1.5]}, "cannot hold 1.5"),
        ("Flat", {"flt": [0.1]}, "float cannot hold exactly 0.1"),
        ("Flat", {"dbl": [2**53 + 1]}, "cannot hold 9007199254740993"),
        ("Flat", {"grade": ["MIDDLING"]}, "cannot hold .MIDDLING"),
        ("Flat", {"str": [1]}, "column str .* cannot go into edge3.Flat.str"),
        ("Nested", {"nums": [[1, None]]}, "column nums: repeated int64 cannot hold a NULL item"),
        ("Choice", {"num": [1], "str": ["a"]}, "oneof pick"),
        ("Maps", {"counts": pa.array([[("k", None)]], pa.map_(pa.string(), pa.int32()))}, "NULL"),
    ],
)
def test_what_would_be_altered_is_refused_by_name(type_name, columns, complaint, edge, tmp_path):
    with pytest.raises(ValueError, match=complaint):
        pinstripe.write(tmp_path / "t.pin", pa.table(columns), type_name and edge(type_name))
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not PARQUET_SAMPLES.exists(), reason="../shared/data is absent")
def test_the_parquet_samples_go_in_and_come_out(tmp_path):
    samples = sorted(PARQUET_SAMPLES.glob("*.parquet"))
    assert len(samples) == 9
    for sample in samples:
        pinstripe.parquet.from_parquet(sample, tmp_path / "t.pin")
        pinstripe.parquet.to_parquet(tmp_path / "t.pin", tmp_path / "t.parquet")
        rows = json.loads(
            json.dumps(pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pylist())
        )
        listed = sample.with_suffix(".jsonl").read_text().splitlines()
        assert rows == [json.loads(line) for line in listed], sample.name


def test_the_parquet_command_converts_both_ways(requests, root, tmp_path):
    command = [sys.executable, "-m", "pinstripe.parquet"]
    subprocess.run([*command, requests, tmp_path / "r.parquet"], check=True)
    schema = ["--proto", root / "bench/request.proto"]
    subprocess.run([*command, tmp_path / "r.parquet", tmp_path / "r.pin", *schema], check=True)
    assert list(pinstripe.open(tmp_path / "r.pin").records()) == list(
        pinstripe.open(requests).records()
    )
