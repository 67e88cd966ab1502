"""However a Writer ends, its records are kept, and an earlier file is replaced only by `close`."""

import subprocess
import sys
import textwrap
import time

import pinstripe
import pyarrow
import pytest


@pytest.fixture
def point(edge):
    return edge("Point")


def xs_in(table):
    return [x for (x,) in pinstripe.query("SELECT x FROM t", t=table).fetchall()]


def recovered_from(partial):
    pinstripe.recover(partial, partial.with_name("recovered.pin"))
    return xs_in(partial.with_name("recovered.pin"))


@pytest.fixture
def run(root, tmp_path):
    """Runs a program in which `writer` has accepted the points 0 to 999, and gives its output."""

    def run(ending, options=""):
        program = f"""
import os, sys, threading, warnings
import pinstripe
warnings.simplefilter("ignore", DeprecationWarning)
Point = pinstripe.load_type({str(root / "testdata/cases/edge3.proto")!r}, "Point")
writer = pinstripe.Writer("t.pin", Point, {options})
writer.write_all(Point(x=x) for x in range(1000))
{textwrap.dedent(ending)}"""
        command = [sys.executable, "-c", program]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "del writer; os._exit(0)",
        "sys.exit(0)",
        "writer.cycle = writer",
        "threading.Thread(target=lambda held: threading.Event().wait(), args=[writer], daemon=True)"
        ".start()",
    ],
)
def test_a_writer_that_is_never_closed_finishes_its_file(run, tmp_path, ending):
    assert run(ending).returncode == 0
    assert xs_in(tmp_path / "t.pin") == list(range(1000))


def test_a_writer_that_is_never_closed_spares_an_earlier_file(run, point, tmp_path):
    pinstripe.write(tmp_path / "t.pin", [point(x=-1)])
    done = run("raise KeyError")
    [beside] = tmp_path.glob("t-*.pin")
    assert beside.name in done.stderr
    assert (xs_in(tmp_path / "t.pin"), xs_in(beside)) == ([-1], list(range(1000)))


def test_an_exit_handler_may_still_use_the_writer(run, tmp_path):
    done = run("import atexit; atexit.register(lambda: (writer.write(b''), writer.close()))")
    assert (done.returncode, done.stderr, len(xs_in(tmp_path / "t.pin"))) == (0, "", 1001)


@pytest.mark.parametrize("options", ["", "roll_age_ms=600000", "sort_by=['x']"])
def test_a_forked_child_can_do_the_file_no_harm(run, tmp_path, options):
    ending = """
        with writer:
            if os.fork() == 0:
                write = lambda: writer.write(b"")
                for call in (write, lambda: writer.write_all(iter([b""])), writer.flush):
                    try:
                        call()
                    except OSError as error:
                        print("fork" in str(error))
                sys.exit()
            print(os.wait()[1])"""
    done = run(ending, options)
    assert (done.stdout, done.stderr) == ("True\nTrue\nTrue\n0\n", "")
    assert xs_in(tmp_path / "*") == list(range(1000))


@pytest.mark.parametrize("exception", [KeyboardInterrupt, SystemExit, KeyError])
def test_a_rolling_writer_finishes_its_file_after_an_exception(point, tmp_path, exception):
    writer = pinstripe.Writer(tmp_path / "t.pin", point, roll_age_ms=600_000)
    with pytest.raises(exception), writer:
        writer.write_all(point(x=x) for x in range(5))
        raise exception
    assert xs_in(tmp_path) == list(range(5))


@pytest.mark.parametrize("options", [{}, {"sort_by": ["x"]}])
@pytest.mark.parametrize("exception", [KeyboardInterrupt, KeyError])
def test_an_exception_leaves_the_records_in_a_partial_file(point, tmp_path, exception, options):
    def failing():
        yield from (point(x=x) for x in range(5))
        raise exception

    pinstripe.write(tmp_path / "t.pin", [point(x=-1)])
    with pytest.raises(exception), pytest.warns(RuntimeWarning, match=r"t\.pin\.partial"):
        pinstripe.write(tmp_path / "t.pin", failing(), **options)
    assert xs_in(tmp_path) == [-1]
    assert recovered_from(tmp_path / "t.pin.partial") == list(range(5))


def test_ctrl_c_within_an_arrow_reader_stays_ctrl_c(tmp_path):
    batch = pyarrow.record_batch({"x": [1, 2]})

    def batches():
        yield batch
        raise KeyboardInterrupt

    reader = pyarrow.RecordBatchReader.from_batches(batch.schema, batches())
    with pytest.raises(KeyboardInterrupt), pytest.warns(RuntimeWarning):
        pinstripe.write(tmp_path / "t.pin", reader)
    assert recovered_from(tmp_path / "t.pin.partial") == [1, 2]


def test_discard_leaves_nothing(point, tmp_path):
    with pinstripe.Writer(tmp_path / "t.pin", point) as writer:
        writer.write(point(x=1))
        writer.flush()
        writer.discard()
    assert list(tmp_path.iterdir()) == []


def test_an_iterator_that_stalls_holds_no_records_back(point, tmp_path):
    def following_a_log():
        yield point(x=7)
        deadline = time.monotonic() + 30
        while not list(tmp_path.glob("*.pin")) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert xs_in(tmp_path) == [7]

    pinstripe.write(tmp_path / "t.pin", following_a_log(), roll_age_ms=10)


def test_only_overwrite_replaces_another_kind_of_file_or_records_by_none(point, tmp_path):
    path = tmp_path / "t.pin"
    path.write_text("a raw log")
    for records in ([point(x=1)], []):
        before = path.read_bytes()
        with pytest.raises(FileExistsError, match="overwrite"):
            pinstripe.write(path, records, point)
        assert path.read_bytes() == before
        pinstripe.write(path, records, point, overwrite=True)
        assert len(xs_in(path)) == len(records)
    (tmp_path / "log").write_text("a raw log")
    with pytest.raises(FileExistsError, match="overwrite"):
        pinstripe.recover(path, tmp_path / "log")
    pinstripe.recover(path, tmp_path / "log", overwrite=True)


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_a_writer_left_open_in_a_worker_finishes_its_file(root, tmp_path, method):
    (tmp_path / "program.py").write_text(f"""
import multiprocessing, threading, time
import pinstripe
Point = pinstripe.load_type({str(root / "testdata/cases/edge3.proto")!r}, "Point")
def begin():
    global writer
    writer = pinstripe.Writer("t.pin", Point)
def add(x):
    writer.write(Point(x=x))
    if x == 98:
        threading.Timer(0.2, add, [99]).start()
if __name__ == "__main__":
    pool = multiprocessing.get_context({method!r}).Pool(1, begin)
    pool.map(add, range(99))
    pool.close()
    pool.join()
""")
    subprocess.run([sys.executable, "program.py"], cwd=tmp_path, check=True, timeout=60)
    assert xs_in(tmp_path / "t.pin") == list(range(100))
