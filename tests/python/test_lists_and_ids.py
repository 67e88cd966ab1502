"""Tests of whole lists mean what they do in DuckDB, and a pasted id finds its record."""

import base64
import json
import random
import uuid

import duckdb
import pinstripe
import pytest

# Each is also in DuckDB's words, where an absent list is NULL and not empty.
LIST_EXPRESSIONS = {
    "LEN(tags)": "COALESCE(LEN(tags), 0)",
    "ARRAY_LENGTH(events)": "COALESCE(ARRAY_LENGTH(events), 0)",
    "tags IS NULL": "COALESCE(LEN(tags), 0) = 0",
    "events IS NOT NULL": "COALESCE(LEN(events), 0) > 0",
    "LIST_CONTAINS(tags, 'a')": "COALESCE(LIST_CONTAINS(tags, 'a'), FALSE)",
    "NOT LIST_CONTAINS(tags, name)": "NOT LIST_CONTAINS(COALESCE(tags, []), name)",
    "'debug' IN tags": "'debug' IN COALESCE(tags, [])",
    "'a' <> ALL(tags)": "'a' <> ALL(COALESCE(tags, []))",
    "name = ANY(tags)": "name = ANY(COALESCE(tags, []))",
    "SOME(LEN(tags) > 1)": "LEN(LIST_FILTER(COALESCE(tags, []), lambda x: LEN(x) > 1)) > 0",
    "COALESCE(SUM(LEN(events.codes)) WITHIN RECORD, 0)": (
        "COALESCE(LIST_SUM(LIST_TRANSFORM(events, lambda x: LEN(x.codes))), 0)"
    ),
}


def shred(tmp_path, records, type=None, name="t"):
    source = tmp_path / f"{name}.jsonl"
    source.write_text("".join(json.dumps(record) + "\n" for record in records))
    pinstripe.shred(source, tmp_path / f"{name}.pin", type, page_records=7)
    return tmp_path / f"{name}.pin"


@pytest.fixture
def logs(tmp_path):
    rng = random.Random(1)

    def record(i):
        lists = {
            "tags": rng.choices(["a", "b", "debug"], k=rng.randint(0, 3)),
            "events": [{"codes": [1] * rng.randint(0, 2)} for _ in range(rng.randint(0, 3))],
        }
        present = {key: items for key, items in lists.items() if rng.random() < 0.8}
        return {"id": i, "name": rng.choice(["a", "c", None]), **present}

    return shred(tmp_path, map(record, range(200)))


@pytest.mark.parametrize(("ours", "theirs"), LIST_EXPRESSIONS.items())
def test_list_tests_agree_with_duckdb(logs, ours, theirs):
    source = logs.with_suffix(".jsonl")
    for form in [
        "SELECT id, {0} FROM {1} ORDER BY id",
        "SELECT id FROM {1} WHERE CAST({0} AS INTEGER) > 0 ORDER BY id",
        "SELECT {0}, COUNT(*) FROM {1} GROUP BY 1 ORDER BY 1",
        "SELECT {0} FROM (SELECT * FROM {1} ORDER BY id DESC LIMIT 50) ORDER BY id",
    ]:
        expected = duckdb.sql(form.format(theirs, f"'{source}'")).fetchall()
        assert pinstripe.query(form.format(ours, "t"), t=logs).fetchall() == expected


@pytest.mark.parametrize(
    ("sql", "remedy"),
    [
        ("SELECT LENGTH(tags) FROM t", r"LEN\(tags\).*SOME"),
        ("SELECT tags AS x FROM t WHERE CONTAINS(x, 'bug')", r"LIST_CONTAINS\(tags.*SOME"),
        ("SELECT REVERSE(tags) FROM t", "the list or each item"),
        ("SELECT id FROM t WHERE tags = 'a' AND id > 0 AND 'b' = tags", r"SOME\(tags = 'a'\) AND"),
        ("SELECT id FROM t WHERE events.codes IN (1, 2) AND events.codes > 2", "same item"),
        ("SELECT id FROM t WHERE SOME(tags = 'a' AND tags = 'b')", "same item"),
        ("SELECT 1 FROM t a JOIN t b USING (id) WHERE a.tags = 'a' AND a.tags = 'b'", "same item"),
        ("SELECT DISTINCT id, tags FROM t", "whole lists of tags"),
        ("SELECT LEN(tags) AS n FROM t WHERE tags = 'a' AND n > 1", "n sums up tags"),
        (
            "SELECT LEN(a.tags) AS n FROM t a JOIN t b USING (id) WHERE a.tags = 'a' AND n > 1",
            "n sums up tags",
        ),
        ("SELECT LEN(tags) FROM t GROUP BY tags", "must be in GROUP BY"),
    ],
)
def test_what_could_mean_the_list_or_its_items_is_refused(logs, sql, remedy):
    with pytest.raises(ValueError, match=remedy):
        pinstripe.query(sql, t=logs).fetchall()


@pytest.fixture
def spans(tmp_path):
    proto = tmp_path / "span.proto"
    proto.write_text(
        'syntax = "proto3"; package opentelemetry.proto.test;'
        "message Span { int32 n = 1; bytes trace_id = 2; }"
    )
    ids = [random.Random(n).randbytes(16) for n in range(30)] + [b"0123456789abcdef"]
    records = [{"n": n, "trace_id": id.hex()} for n, id in enumerate(ids)]
    return shred(tmp_path, records, pinstripe.load_type(proto)), ids


@pytest.mark.parametrize("n", [17, 30])
def test_an_id_finds_its_record_however_it_is_written(tmp_path, spans, n):
    table, ids = spans
    id = ids[n]
    spellings = [
        id.hex(),
        id.hex().upper(),
        str(uuid.UUID(bytes=id)),
        base64.b64encode(id).decode(),
    ]
    for text in spellings:
        log = shred(tmp_path, [{"trace": text}], name="log")
        for condition in [
            f"trace_id = '{text}'",
            f"trace_id IN ('{'0' * 32}', '{text}')",
            "trace_id = $id",
            "trace_id IN (SELECT trace FROM log)",
            "trace_id = (SELECT trace FROM log)",
            "EXISTS (SELECT 1 FROM log WHERE trace = trace_id)",
        ]:
            parameters = {"id": text} if "$" in condition else {}
            found = pinstripe.query(
                f"SELECT n FROM t WHERE {condition}", parameters, t=table, log=log
            )
            assert found.fetchall() == [(n,)], condition
        others = pinstripe.query(f"SELECT COUNT(*) FROM t WHERE trace_id <> '{text}'", t=table)
        assert others.fetchall() == [(len(ids) - 1,)]


@pytest.mark.parametrize(
    "condition",
    [
        "trace_id LIKE '5b1f%'",
        "HEX(trace_id) = '5b1f'",
        "trace_id = '5b1'",
        "trace_id > '5b1f00c2'",
        "trace_id = '5b1f00c2'",
        "trace_id::VARCHAR = 'd5dfe8ca777b31f507b47ffd4085e343'",
        "LEFT(HEX(trace_id), 4) = '5b1f'",
        "REGEXP(HEX(trace_id), '^5b1f')",
    ],
)
def test_a_search_that_cannot_find_an_id_is_refused(spans, condition):
    with pytest.raises(ValueError, match=r"HEX|x'"):
        pinstripe.query(f"SELECT n FROM t WHERE {condition}", t=spans[0]).fetchall()


def test_a_pattern_for_capital_hex_digits_is_taken(spans):
    table, ids = spans
    found = pinstripe.query(r"SELECT n FROM t WHERE REGEXP(HEX(trace_id), '^\d\dA')", t=table)
    expected = [(n,) for n, id in enumerate(ids) if id.hex()[:2].isdigit() and id.hex()[2] == "a"]
    assert found.fetchall() == expected


def test_a_join_does_not_prune_a_list_before_another_term_measures_it(logs):
    sql = """SELECT COUNT(*) FROM (SELECT a.id FROM t a JOIN t b USING (id)
             WHERE a.tags = 'a' AND LEN(a.tags) > LEN(b.events))"""
    records = map(json.loads, logs.with_suffix(".jsonl").read_text().splitlines())
    expected = sum(
        "a" in r.get("tags", []) and len(r["tags"]) > len(r.get("events", [])) for r in records
    )
    assert pinstripe.query(sql, t=logs).fetchall() == [(expected,)]


def test_the_lists_of_two_tables_are_not_taken_for_one(tmp_path):
    x = shred(tmp_path, [{"k": 1, "h": 1, "l": ["a"]}, {"k": 2, "h": 1, "l": ["b", "c"]}], name="x")
    y = shred(tmp_path, [{"k": 2, "h": 1}, {"k": 4, "h": 1, "l": ["q"]}], name="y")
    sql = """SELECT x.k FROM x {0} JOIN y ON x.k = y.k AND x.h = y.h AND y.l IS NULL
             {0} JOIN y w ON w.k = y.k WHERE x.l IS {1} NULL"""
    assert pinstripe.query(sql.format("LEFT", ""), x=x, y=y).fetchall() == []
    assert pinstripe.query(sql.format("INNER", "NOT"), x=x, y=y).fetchall() == [(2,)]
    with pytest.raises(ValueError, match="cannot join on a value that repeats in l"):
        pinstripe.query("SELECT x.k FROM x NATURAL JOIN y", x=x, y=y)
