"""Ctrl-C, leaving a reading early, forks, and threads that outlive the interpreter.

Each program runs in a process of its own, so that a hang or an abort fails only its test.
"""

import signal
import subprocess
import sys
import textwrap

import pinstripe
import pyarrow
import pytest

PRELUDE = """
import os, signal, sys, threading, time
import pinstripe
from fsspec.implementations.local import LocalFileSystem

path = sys.argv[1]
# It takes about a millisecond for each record.
NEVER = "LENGTH(REVERSE(REPEAT(s || 'é', 2000))) = n - 300000"
# Its work grows with the square of the records.
RUNNING_SUM = "SELECT SUM(DISTINCT n) OVER (ORDER BY n) FROM t"

class Slow(LocalFileSystem):
    def cat_file(self, path, start=None, end=None):
        time.sleep(0.002)
        return super().cat_file(path, start, end)
"""


def run(program, path):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program), path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=path.parent)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    path = tmp_path_factory.mktemp("numbers") / "t.pin"
    table = pyarrow.table({"n": range(200_000), "s": [f"{n:040}" for n in range(200_000)]})
    pinstripe.write(path, table, page_records=100, row_group_records=10_000)
    return path


@pytest.mark.parametrize(
    "work",
    [
        "pinstripe.query(RUNNING_SUM, t=path).fetchall()",
        "list(pinstripe.open(path).serialized(where=NEVER))",
        "list(pinstripe.open(path, threads=1).serialized(where=NEVER))",
        "pinstripe.query(f'SELECT COUNT(*) FROM t WHERE {NEVER}', t=path).fetchall()",
    ],
    ids=["window", "reader", "reader on one thread", "scan"],
)
def test_ctrl_c_ends_long_work(numbers, work):
    program = f"""
        threading.Timer(0.5, os.kill, (os.getpid(), {int(signal.SIGINT)})).start()
        try:
            {work}
        except KeyboardInterrupt:
            print("interrupted")"""
    assert run(program, numbers) == "interrupted\n"


def test_a_remote_reading_may_be_left_early(numbers):
    program = """
        import pyarrow
        table = pinstripe.open(path, filesystem=Slow())
        for _ in range(3):
            next(table.serialized())
            pyarrow.RecordBatchReader.from_stream(table.scan()).read_next_batch()
        # It is reading ahead, and would find nothing more for a long time.
        next(table.serialized(where="n < 19000 OR " + NEVER))
        left_until_the_exit = table.serialized(), pyarrow.RecordBatchReader.from_stream(table)
        print(len([next(reading) for reading in left_until_the_exit]))"""
    assert run(program, numbers) == "2\n"


def test_a_reading_may_be_collected_on_a_thread_that_it_waits_for(numbers):
    program = """
        readings, collected = [], threading.Event()

        class Dropping(Slow):
            def cat_file(self, path, start=None, end=None):
                if readings:
                    readings.clear()
                    collected.set()
                return super().cat_file(path, start, end)

        while not collected.wait(0.1):
            records = pinstripe.open(path, filesystem=Dropping()).serialized()
            next(records)
            readings.append(records)
            del records
        print("collected")"""
    assert run(program, numbers) == "collected\n"


def test_a_forked_child_neither_shares_a_reading_nor_waits_for_it(numbers):
    program = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        records = pinstripe.open(path, filesystem=Slow(), threads=2).serialized()
        next(records)
        if os.fork() == 0:
            try:
                list(records)
            except OSError as error:
                print("before a fork" in str(error))
            del records
            sys.exit()
        print(os.wait()[1], len(list(records)))"""
    assert run(program, numbers) == "True\n0 199999\n"


@pytest.mark.parametrize("filesystem", ["None", "Slow()"])
def test_work_on_daemon_threads_does_not_spoil_the_exit(numbers, filesystem):
    program = f"""
        import pyarrow

        def repeat(work):
            while True:
                work()

        def query(sql):
            return pinstripe.query(sql, t=path, filesystem={filesystem})

        table = pinstripe.open(path, filesystem={filesystem})
        for work in (
            lambda: query("SELECT 1").fetchall(),
            lambda: query("SELECT n FROM t").fetchall(),
            lambda: query("SELECT COUNT(*) FROM t a, t b WHERE a.n * b.n < 0").fetchall(),
            lambda: list(table.serialized()),
            lambda: pinstripe.verify(path, filesystem={filesystem}),
        ):
            threading.Thread(target=repeat, args=[work], daemon=True).start()

        class Lingering:
            "Gives those threads the time to ask for the GIL while the interpreter exits."
            def __del__(self, sleep=time.sleep):
                sleep(0.3)

        sys.lingering = Lingering()
        time.sleep(0.5)"""
    assert run(program, numbers) == ""
