"""A record of JSON reads the same in any company, by the rules for values of mixed types."""

import json
import operator
import os
import random
import re
import subprocess
from datetime import UTC, datetime

import pinstripe
import pyarrow
import pytest

SCALE = int(os.environ.get("PINSTRIPE_TEST_SCALE", "1"))
TIMES = ["2024-05-01T12:00:00+02:00", "2024-05-01T11:00:00Z", "2024-05-01 10:00:00"]
KINDS = [
    [True, False],
    [0, 9, 100, -5, 500],
    [2**53, 2**53 + 1, 2**63, -(2**63)],
    [1.5, 9.0, -0.25, 1e20, float(2**53)],
    ["-", "", "timeout", "zz"],
    ["100", "9", "1.5", "9007199254740993"],
    TIMES,
    [None],
]
OPERATORS = {"=": operator.eq, "<": operator.lt, ">=": operator.ge, "<>": operator.ne}
EXPRESSIONS = [
    *["v", "v IS NULL", "v > 50", "v = 9", "v <> 100", "v = '100'", "v <> 'timeout'", "v < 'u'"],
    *["v = 9007199254740993", "v >= 9007199254740992.0", "v IN (9, '-', 1.5)", "v = TRUE"],
    *["v < '2024-05-01 10:30:00'", "v = TIMESTAMP '2024-05-01 10:00:00'", "v = w", "v < w"],
    *["v IS DISTINCT FROM w", "v BETWEEN 1 AND 100", "v + 1", "v // 2", "v / 2", "v * w", "-v"],
    *["ABS(v)", "ROUND(v)", "v % 7", "v & 1", "v || '!'", "CONCAT(v, w)", "UPPER(v)", "LENGTH(v)"],
    *["v LIKE '1%'", "CAST(v AS VARCHAR)", "TRY_CAST(v AS BIGINT)", "TRY_CAST(v AS DOUBLE)"],
    *["TRY_CAST(v AS TIMESTAMP)", "DATE_TRUNC('hour', v)", "v + INTERVAL 1 HOUR", "NULLIF(v, 9)"],
    *["COALESCE(v, w)", "GREATEST(v, w)", "IF(id % 2 = 0, v, w)"],
    *["ARRAY_LENGTH(l)", "l IS NULL", "LIST_CONTAINS(l, 9)", "SUM(o.k) WITHIN RECORD"],
    *["SOME(l > 50)", "EVERY(o.k < 2) OR o IS NULL", "MAX(l) WITHIN RECORD"],
]


def shred(folder, name, records):
    source = folder.parent / f"{folder.name}-{name}.jsonl"
    source.write_text("".join(json.dumps(record) + "\n" for record in records))
    folder.mkdir(exist_ok=True)
    pinstripe.shred(source, folder / f"{name}.pin", page_records=3)
    return folder / f"{name}.pin"


def rows(sql, table):
    return pinstripe.query(sql, t=table).fetchall()


def rows_unless_refused(sql, table):
    try:
        return rows(sql, table)
    except ValueError:
        return None


def random_records(rng):
    def values():
        return [value for kind in rng.sample(KINDS, rng.randint(1, 3)) for value in kind]

    def one_or_list(make):
        return make() if rng.random() < 0.4 else [make() for _ in range(rng.randint(0, 3))]

    v, w, items = values(), values(), [value for value in values() if value is not None] or [9]
    return [
        {
            "id": i,
            "v": rng.choice(v),
            "w": rng.choice(w),
            "l": one_or_list(lambda: rng.choice(items)),
            "o": one_or_list(lambda: {"k": rng.randint(0, 3)}),
        }
        for i in range(8)
    ]


def companies(rng, records, tmp_path):
    """The records as one file, as several in another order, and as those merged."""
    shuffled = rng.sample(records, len(records))
    cuts = [0, *sorted(rng.sample(range(1, len(records)), 2)), len(records)]
    for i in range(3):
        shred(tmp_path / "split", i, shuffled[cuts[i] : cuts[i + 1]])
    pinstripe.merge(tmp_path / "split", tmp_path / "merged.pin")
    return [shred(tmp_path / "whole", 0, records), tmp_path / "split", tmp_path / "merged.pin"]


def typed(value):
    """What a value of JSON is in SQL."""
    if value not in TIMES:
        return value
    time = datetime.fromisoformat(value)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def rank(value):
    kinds = [bool, (int, float), datetime, str]
    return next(i for i, kind in enumerate(kinds) if isinstance(value, kind)), value


def as_number(value):
    if isinstance(value, str) and re.fullmatch(r"[\d.]+", value):
        return json.loads(value)
    return value if type(value) in (int, float) else None


@pytest.mark.parametrize("seed", range(6 * SCALE))
def test_a_record_reads_the_same_alone_and_in_any_company(seed, tmp_path):
    rng = random.Random(seed)
    records = random_records(rng)
    tables = companies(rng, records, tmp_path)
    alone = [shred(tmp_path / "alone", record["id"], [record]) for record in records]
    compared = 0
    for expression in EXPRESSIONS:
        for record, own in zip(records, alone, strict=True):
            sql = f"SELECT {expression} FROM t WHERE id = {record['id']}"
            answers = [rows_unless_refused(sql, table) for table in [own, *tables]]
            values = [answer[0][0] for answer in answers if answer is not None]
            assert all(value == values[0] for value in values), (sql, record, answers)
            assert len({isinstance(value, bool) for value in values}) <= 1, (sql, record, answers)
            compared += len(values) == len(answers)
    assert compared > len(EXPRESSIONS)


@pytest.mark.parametrize("seed", range(20 * SCALE))
def test_mixed_values_compare_sort_and_add_as_a_plain_reference_does(seed, tmp_path):
    rng = random.Random(seed)
    records = random_records(rng)
    known = {record["id"]: typed(record["v"]) for record in records if record["v"] is not None}
    in_order = sorted(known, key=lambda i: (rank(known[i]), i))
    numbers = {i: as_number(value) for i, value in known.items() if as_number(value) is not None}
    only_times = known and all(isinstance(value, datetime) for value in known.values())
    for table in companies(rng, records, tmp_path):
        found = rows("SELECT id FROM t WHERE v IS NOT NULL ORDER BY v, id", table)
        assert [i for (i,) in found] == in_order
        ends = (known[in_order[0]], known[in_order[-1]]) if known else (None, None)
        distinct = len({rank(value) for value in known.values()})
        assert rows("SELECT MIN(v), MAX(v), COUNT(DISTINCT v) FROM t", table) == [(*ends, distinct)]
        assert len(rows("SELECT v FROM t WHERE v IS NOT NULL GROUP BY v", table)) == distinct
        for symbol, holds in OPERATORS.items():
            for constant in [] if only_times else [9, 1.5, 2**53 + 1]:
                found = rows(f"SELECT id FROM t WHERE v {symbol} {constant} ORDER BY id", table)
                assert [i for (i,) in found] == [
                    i
                    for i in known
                    if (holds(numbers[i], constant) if i in numbers else symbol == "<>")
                ]
        if numbers:
            ids = ", ".join(map(str, numbers))
            [(total,)] = rows(f"SELECT SUM(v) FROM t WHERE id IN ({ids})", table)
            exact = sum(numbers.values())
            scale = sum(map(abs, numbers.values()))
            assert total == (
                exact if isinstance(exact, int) else pytest.approx(exact, abs=scale * 1e-15)
            )
        # A join finds the pairs for which the comparison is true.
        pairs = "SELECT a.id, b.id FROM t a JOIN t b ON {} ORDER BY 1, 2"
        by_key = rows_unless_refused(pairs.format("a.v = b.w"), table)
        assert by_key in (None, rows_unless_refused(pairs.format("(a.v = b.w) IS TRUE"), table))


@pytest.mark.parametrize("seed", range(10 * SCALE))
def test_lone_values_and_lists_come_back_as_they_were(seed, tmp_path, programs):
    rng = random.Random(seed)

    def value(depth):
        form = rng.randrange(4 if depth < 4 else 2)
        if form < 2:
            return rng.choice(rng.choice(KINDS))
        items = [value(depth + 1) for _ in range(rng.randint(0, 3))]
        keys = rng.choice([["a", "b", "c"], [str(rng.randrange(10**6)) for _ in range(3)]])
        return items if form == 2 else dict(zip(keys, items, strict=False))

    records = [{"id": i, "v": value(0)} for i in range(40)]
    for table in companies(rng, records, tmp_path):
        printed = subprocess.check_output([programs / "pinstripe", "cat", table], text=True)
        back = sorted(map(json.loads, printed.splitlines()), key=lambda record: record["id"])
        assert json.dumps(back, sort_keys=True) == json.dumps(records, sort_keys=True)


def test_a_variant_of_format_version_1_is_a_list_too(tmp_path, programs):
    proto = tmp_path / "inferred.proto"
    proto.write_text("""
        syntax = "proto2";
        package pinstripe.inferred;
        message Record { optional Error_Variant error = 1; }
        message Error_Variant { optional Error object_value = 7; repeated Error array_value = 8; }
        message Error { optional int64 code = 1; }
    """)
    text = '{"error":{"code":1}}\n{"error":[{"code":2},{"code":3}]}\n'
    (tmp_path / "in.jsonl").write_text(text)
    for version, schema in [(1, pinstripe.load_type(proto, "Record")), (2, None)]:
        table = tmp_path / f"{version}.pin"
        pinstripe.shred(tmp_path / "in.jsonl", table, schema)
        assert table.read_bytes()[16] == version
        assert rows("SELECT error.code FROM t", table) == [([1],), ([2, 3],)]
        assert subprocess.check_output([programs / "pinstripe", "cat", table], text=True) == text


def test_a_sum_of_text_names_try_cast(tmp_path):
    table = shred(tmp_path / "t", 0, [{"v": 9}, {"v": "100"}, {"v": "-"}])
    for expression in ["SUM(v)", "AVG(v)", "v + 1", "SQRT(v)"]:
        with pytest.raises(ValueError, match="not '-'; TRY_CAST"):
            rows(f"SELECT {expression} FROM t", table)
    assert rows("SELECT SUM(TRY_CAST(v AS BIGINT)) FROM t", table) == [(109,)]


def test_a_key_that_is_always_null_is_null_of_any_type(tmp_path):
    table = shred(tmp_path / "t", 0, [{"z": None, "e": []}])
    sql = "SELECT z + 1, z || 'a', z > NOW(), z.a.b, COALESCE(z, 5), EVERY(e > 1), LEN(e) FROM t"
    assert rows(sql, table) == [(None, None, None, None, 5, True, 0)]
    assert rows("SELECT SUM(z), MAX(z), COUNT(z) FROM t", table) == [(None, None, 0)]


def test_set_operations_keep_the_types_of_two_tables(tmp_path):
    a = shred(tmp_path / "a", 0, [{"v": 9, "o": {"x": 1}}, {"v": 100}])
    b = shred(tmp_path / "b", 0, [{"v": "-", "o": {"y": 2}}])
    both = f"SELECT v FROM '{a}' UNION ALL SELECT v FROM '{b}'"
    assert rows(f"SELECT v FROM ({both}) ORDER BY v", a) == [(9,), (100,), ("-",)]
    with pytest.raises(ValueError, match="o has different types"):
        rows(both.replace("SELECT v", "SELECT o"), a)


def test_arrow_takes_computed_mixed_values_as_doubles_or_text(tmp_path):
    table = shred(
        tmp_path / "t", 0, [{"n": 2, "v": 7, "id": 2**53 + 1}, {"n": 0.5, "v": "-", "id": 0.5}]
    )
    result = pinstripe.query("SELECT SUM(n) AS n, MIN(v) AS v FROM t", t=table)
    assert pyarrow.table(result).to_pylist() == [{"n": 2.5, "v": "7"}]
    with pytest.raises((ValueError, OSError), match="no double equals it"):
        pyarrow.table(pinstripe.query("SELECT MAX(id) FROM t", t=table))


def test_opentelemetry_attributes_and_values_are_mixed(tmp_path):
    proto = tmp_path / "span.proto"
    proto.write_text("""
        syntax = "proto3";
        package opentelemetry.proto.test.v1;
        import "google/protobuf/struct.proto";
        message AnyValue {
          oneof value { string string_value = 1; bool bool_value = 2; int64 int_value = 3;
                        double double_value = 4; ArrayValue array_value = 5;
                        bytes bytes_value = 7; }
        }
        message ArrayValue { repeated AnyValue values = 1; }
        message KeyValue { string key = 1; AnyValue value = 2; }
        message Span { int32 n = 1; repeated KeyValue attributes = 2; google.protobuf.Value v = 3; }
    """)
    codes = [{"intValue": 503}, {"stringValue": "500"}, {"intValue": 200}, {"stringValue": "n/a"}]
    codes += [{"doubleValue": 500.5}, {"arrayValue": {}}]
    values = [600, "700", 1, None, [900], True]
    source = tmp_path / "in.jsonl"
    source.write_text(
        "\n".join(
            json.dumps({"n": n, "attributes": [{"key": "code", "value": code}], "v": v})
            for n, (code, v) in enumerate(zip(codes, values, strict=True))
        )
    )
    table = tmp_path / "t.pin"
    pinstripe.shred(source, table, pinstripe.load_type(proto, "Span"))
    assert rows("SELECT n FROM t WHERE attributes['code'] >= 500", table) == [(0,), (1,), (4,)]
    assert rows("SELECT MIN(attributes['code']), COUNT(v) FROM t", table) == [(200, 5)]
    assert rows("SELECT n FROM t WHERE v > 500", table) == [(0,), (1,)]
    assert rows("SELECT attributes['code'].int_value FROM t LIMIT 1", table) == [(503,)]
    assert rows("SELECT LEN(attributes['code']) FROM t WHERE n >= 3", table) == [(3,), (5,), (0,)]
    assert rows("SELECT LEN(v) FROM t WHERE n IN (1, 4)", table) == [(3,), (1,)]


@pytest.mark.parametrize(
    "condition", ["u IS DISTINCT FROM 'root'", "COALESCE(u, '-') = '-'", "o.name IS NULL"]
)
def test_a_list_in_another_file_does_not_hide_records_that_lack_the_key(condition, tmp_path):
    shred(tmp_path, "a", [{"id": 1, "u": "root", "o": {"name": "x"}}, {"id": 2}])
    sql = f"SELECT id FROM t WHERE {condition}"
    assert rows(sql, tmp_path) == [(2,)]
    shred(tmp_path, "b", [{"id": 3, "u": ["root"], "o": [{"name": "y"}]}])
    with pytest.raises(ValueError, match=r"is a list in some records.*IS NULL to keep"):
        rows(sql, tmp_path)
    assert rows("SELECT id FROM t WHERE u <> 'bob' AND o.name = 'x'", tmp_path) == [(1,)]
