"""Writing, reading and querying from Python."""

import os
import signal
import subprocess
import sys
import threading
from datetime import UTC, date, datetime, timedelta
from itertools import permutations

import pinstripe
import pyarrow
import pyarrow.parquet
import pytest


@pytest.fixture
def nested(edge, tmp_path):
    messages = [
        edge("Nested")(id=i, nums=range(i), parts=[{"name": f"p{j}"} for j in range(i % 3)])
        for i in range(6)
    ]
    assert pinstripe.write(tmp_path / "nested.pin", messages).records == 6
    return tmp_path / "nested.pin", messages


def test_messages_come_back_equal(nested, edge):
    path, messages = nested
    table = pinstripe.open(path)
    assert list(table.records(type=edge("Nested"))) == messages
    assert list(table.serialized()) == [message.SerializeToString() for message in messages]
    assert "message Nested" in table.proto


def test_libprotobuf_logs_nothing(tmp_path, capfd):
    def schema(text):
        (tmp_path / "m.proto").write_text(text)
        return pinstripe.load_type(tmp_path / "m.proto")

    text, path = tmp_path / "in.txtpb", tmp_path / "t.pin"
    text.write_text(r's: "\xff"')
    pinstripe.shred(text, path, schema(r'message M { optional string s = 1 [default = "\xfe"]; }'))
    assert pinstripe.query("SELECT COUNT(*) FROM t", t=path).fetchall() == [(1,)]
    with pytest.raises(ValueError, match="UTF-8"):
        pinstripe.shred(text, path, schema('syntax = "proto3"; message M { string s = 1; }'))
    assert capfd.readouterr().err == ""


def test_generated_classes_are_used_where_they_are_imported(tmp_path):
    from google.protobuf.type_pb2 import Enum

    messages = [Enum(name="colour", enumvalue=[{"name": "RED", "number": 1}])]
    pinstripe.write(tmp_path / "enums.pin", iter(messages))
    assert list(pinstripe.open(tmp_path / "enums.pin").records()) == messages


def test_columns_and_where_pick_whole_records(nested):
    picked = pinstripe.open(nested[0]).records(columns=["nums"], where="nums = 3", limit=1)
    assert [(record.id, list(record.nums)) for record in picked] == [(0, [0, 1, 2, 3])]


def test_a_writer_refuses_a_bad_record_and_goes_on(edge, tmp_path):
    point = edge("Point")
    with pinstripe.Writer(tmp_path / "points.pin", point) as writer:
        writer.write(point(x=1))
        with pytest.raises(ValueError, match="record 2"):
            writer.write(b"\x08")
        with pytest.raises(TypeError, match=r"holds edge3\.Point, not edge3\.Part"):
            writer.write(edge("Part")())
        with pytest.raises(TypeError, match="not str"):
            writer.write_all([b"\x08\x02", bytearray(b"\x08\x03"), point(x=4), "five"])
        assert not (tmp_path / "points.pin").exists()
    assert [record.x for record in pinstripe.open(tmp_path).records()] == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="closed"):
        writer.write(point())


def test_a_failure_leaves_the_old_file(nested, edge):
    path, messages = nested

    def failing():
        yield messages[0]
        raise KeyError

    with pytest.raises(KeyError):
        pinstripe.write(path, failing(), keep_unfinished=False)
    with pytest.raises(ValueError, match="record 1"):
        pinstripe.write(path, [b"\xff"], edge("Nested"))
    assert pinstripe.query("SELECT COUNT(*) FROM t", t=path).fetchall() == [(6,)]
    assert list(path.parent.iterdir()) == [path]


def test_threads_may_share_a_writer(edge, tmp_path):
    point = edge("Point")
    with pinstripe.Writer(tmp_path / "points.pin", point) as writer:
        threads = [
            threading.Thread(target=lambda: [writer.write(point(x=x)) for x in range(2000)])
            for _ in range(4)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert pinstripe.query("SELECT SUM(x) FROM t", t=tmp_path).fetchall() == [
        (4 * sum(range(2000)),)
    ]


def test_json_needs_no_schema(tmp_path):
    (tmp_path / "día.jsonl").write_text('{"a b": 1}\n{"a b": 2, "c": ["x"]}\n')
    pinstripe.shred(tmp_path / "día.jsonl", tmp_path / "día.pin")
    table = pyarrow.table(pinstripe.open(tmp_path / "día.pin").scan(["a b", "c"]))
    assert table.to_pylist() == [{"a b": 1, "c": []}, {"a b": 2, "c": ["x"]}]


def test_rows_hold_python_values(nested):
    result = pinstripe.query("SELECT id, parts.name, part FROM t WHERE id = 2", t=nested[0])
    assert result.columns == ["id", "parts.name", "part"]
    assert result.fetchall() == result.fetchall() == [(2, ["p0", "p1"], None)]


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, -(2**63), 2**64 - 1, 1.5, "'; --é", b"\0\xff"),
        *(
            datetime(1, 1, 1, 0, 0, 0, 1, UTC),
            date(2024, 2, 29),
            timedelta(days=-1, microseconds=1),
        ),
    ],
)
def test_parameters_stay_values(value):
    for result in (
        pinstripe.query("SELECT ?", [value]),
        pinstripe.query("SELECT $v", {"v": value}),
    ):
        [(found,)] = result.fetchall()
        assert (found, type(found)) == (value, type(value))


def test_failures_are_ordinary_exceptions(nested, tmp_path):
    with pytest.raises(FileNotFoundError):
        pinstripe.open(tmp_path / "absent.pin")
    with pytest.raises(ValueError, match="nums"):
        pinstripe.query("SELECT numz FROM t", t=nested[0])
    with pytest.raises(ValueError, match="nums"):
        pinstripe.open(nested[0]).scan(columns=["numz"])
    with pytest.raises(TypeError, match="columns"):
        pinstripe.open(nested[0]).records(columns="nums")
    with pytest.raises(TypeError, match="compresion"):
        pinstripe.write(tmp_path / "out.pin", nested[1], compresion="zstd")
    nested[0].write_bytes(nested[0].read_bytes()[:-3])
    with pytest.raises(OSError, match=r"nested\.pin"):
        pinstripe.open(nested[0])


@pytest.mark.parametrize("consume", [lambda result: result.fetchall(), pyarrow.table])
def test_ctrl_c_ends_a_query_that_would_take_hours(requests, consume):
    endless = "SELECT COUNT(*) FROM t a, t b, t c WHERE a.latency_ms + b.latency_ms < -c.latency_ms"
    result = pinstripe.query(endless, t=requests)
    # The timer's thread can only run if the query has let go of the GIL.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        try:
            consume(result)
        except OSError:
            threading.Event().wait(10)


@pytest.mark.parametrize("slow_half", [0, 1])
def test_a_signal_ends_a_query_whichever_thread_has_the_long_part(slow_half, tmp_path):
    for half in (0, 1):
        numbers = pyarrow.table({"n": range(20_000 if half == slow_half else 1)})
        pinstripe.write(tmp_path / f"{half}.pin", numbers)

    def time_out(*_):
        raise TimeoutError("too long")

    endless = "SELECT a.n FROM t a, t b, t c WHERE (a.n * b.n + c.n) % 7 > a.n + 7 AND a.n > 0"
    before = signal.signal(signal.SIGALRM, time_out)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(TimeoutError, match="too long"):
        pinstripe.query(endless, t=tmp_path, threads=2).fetchall()
    signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_any_order_of_imports_works(order, tmp_path):
    imports = ["pinstripe", "google.protobuf.type_pb2 as types", "pyarrow.parquet, duckdb"]
    program = f"""
import {", ".join(imports[i] for i in order)}
pinstripe.write("t.pin", [types.Field(number=7)])
fields = pyarrow.table(pinstripe.open("t.pin"))
print(duckdb.sql("SELECT number FROM fields").fetchall())"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed == "[(7,)]\n"


def test_a_result_prints_its_first_rows(nested, requests):
    result = pinstripe.query("SELECT id, nums FROM t WHERE id < 2", t=nested[0])
    assert repr(result).split() == ["id", "nums", "--", "----", "0", "[]", "1", "[0]"]
    long = pinstripe.query("SELECT status FROM t", t=requests)
    assert repr(long).splitlines()[22:] == ["(the first 20 rows)"]
    assert len(long.fetchall()) == 20_000


def test_a_log_is_read_while_it_is_written(edge, tmp_path):
    def count():
        return pinstripe.query("SELECT COUNT(*) FROM t", t=tmp_path / "*").fetchall()

    with pytest.raises(FileNotFoundError, match=r"there is no folder .*/logs"):
        pinstripe.Writer(tmp_path / "logs/app.pin", edge("Nested"))
    with pinstripe.Writer(tmp_path / "app.pin", edge("Nested"), roll_age_ms=10**7) as writer:
        writer.write(b"")
        for path in (tmp_path, tmp_path / "app.pin", tmp_path / "*.pin"):
            with pytest.raises(FileNotFoundError, match=r"\.pin\.partial is unfinished"):
                pinstripe.open(path)
    with pinstripe.Writer(tmp_path / "app.pin", edge("Nested"), roll_age_ms=10**7) as writer:
        writer.write(b"")
        writer.flush()
        assert count() == [(1,)]
    assert count() == [(2,)]
    with pytest.raises(FileNotFoundError, match=r"did you mean .*/app-\*\.pin"):
        pinstripe.open(tmp_path / "app.pin")


def test_an_argument_of_a_wrong_type_says_what_to_give(nested):
    table = pinstripe.open(nested[0])
    with pytest.raises(TypeError, match="columns cannot be 'id'; give a list of strings"):
        table.records(columns="id")
    with pytest.raises(TypeError, match="the table t is a Table; give a path"):
        pinstripe.query("SELECT id FROM t", t=table)


def test_merge_sorts_many_files_into_one(nested, tmp_path):
    pinstripe.write(tmp_path / "more.pin", nested[1])
    pinstripe.merge([nested[0], tmp_path / "more.pin"], tmp_path / "merged.pin", sort_by=["id"])
    ids = [record.id for record in pinstripe.open(tmp_path / "merged.pin").records()]
    assert ids == sorted([*range(6), *range(6)])


def test_a_query_takes_the_types_of_envelopes(edge, programs, root, tmp_path):
    pinstripe.write(
        tmp_path / "t.pin", pyarrow.table({"raw": [edge("Point")(x=7).SerializeToString()]})
    )
    sql = f"SELECT raw.(edge3.Point).x AS x FROM '{tmp_path}/t.pin'"
    assert pinstripe.query(sql, types=[edge("Part")]).fetchall() == [(7,)]
    command = [
        programs / "pinstripe",
        "query",
        "--proto",
        root / "testdata/cases/edge3.proto",
        "--to",
        "csv",
    ]
    assert subprocess.check_output(command, input=sql.encode("utf-8-sig")) == b"x\n7\n"
    refused = subprocess.run(command, input=sql.encode("utf-16"), capture_output=True)
    assert (refused.returncode, b"UTF-16" in refused.stderr) == (1, True)


def test_merge_refuses_to_lose_folder_keys(nested, tmp_path):
    for day in ("day=1", "day=2"):
        (tmp_path / "logs" / day).mkdir(parents=True)
        pinstripe.write(tmp_path / "logs" / day / "t.pin", nested[1])
    with pytest.raises(ValueError, match="folders differ in day"):
        pinstripe.merge(tmp_path / "logs", tmp_path / "all.pin")
    with pytest.warns(RuntimeWarning, match="does not keep the inputs' day"):
        assert pinstripe.merge(tmp_path / "logs/day=1", tmp_path / "all.pin").records == 6


def test_verify_names_the_damage(edge, tmp_path):
    path = tmp_path / "t.pin"
    messages = [edge("Nested")(strs=[text]) for text in ("sound", "broken", "sound")]
    pinstripe.write(path, messages, row_group_records=1)
    assert pinstripe.verify(path)
    path.write_bytes(path.read_bytes().replace(b"broken", b"Broken", 1))
    report = pinstripe.verify(path)
    assert not report
    assert report.lost == [(2, 2)]
    assert "row group 1, column strs" in report.faults[0]


def test_an_output_never_replaces_its_input(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text('{"a": 1}\n')
    pyarrow.parquet.write_table(pyarrow.table({"a": [1]}), tmp_path / "t.parquet")
    pinstripe.shred(path, tmp_path / "t.pin")
    for convert, source in [
        (pinstripe.shred, path),
        (pinstripe.parquet.from_parquet, tmp_path / "t.parquet"),
        (pinstripe.parquet.to_parquet, tmp_path / "t.pin"),
    ]:
        before = source.read_bytes()
        with pytest.raises(ValueError, match=r"input|another format"):
            convert(source, source, overwrite=True)
        assert source.read_bytes() == before


def test_a_class_that_would_misread_a_value_is_refused(tmp_path):
    def class_with(field):
        path = tmp_path / f"{field}.proto"
        path.write_text(f'syntax = "proto3"; message M {{ {field} n = 1; }}')
        return pinstripe.load_type(path)

    pinstripe.write(tmp_path / "t.pin", [class_with("int64")(n=n) for n in (7, 2**40, -5)])
    table = pinstripe.open(tmp_path / "t.pin")
    for field, sound, misread in [("uint64", [7, 2**40], -5), ("int32", [7], 2**40)]:
        records = table.records(type=class_with(field))
        assert [next(records).n for _ in sound] == sound
        with pytest.raises(ValueError, match=str(misread)):
            next(records)
    with pytest.raises(ValueError, match="string"):
        table.records(type=class_with("string"))
