"""Random questions about random tables get the same answer through every interface."""

import json
import os
import random
import subprocess

import pinstripe
import pyarrow
import pytest
import random_tables
from fsspec.implementations.memory import MemoryFileSystem
from pinstripe import _native
from pinstripe._arrow_input import OpenStream
from pinstripe._query import query_options
from pinstripe._stores import Stores
from random_tables import NO_DOUBLE, answer

SEEDS = range(12 * int(os.environ.get("PINSTRIPE_TEST_SCALE", "1")))
QUESTIONS = 12


@pytest.fixture
def table(seed, tmp_path):
    """The folder, which is also at the same path in fsspec's memory, and its records."""
    records = random_tables.make_table(random.Random(seed), tmp_path)
    memory = MemoryFileSystem()
    for path in tmp_path.rglob("*.pin"):
        memory.pipe_file(str(path), path.read_bytes())
    yield tmp_path, records
    memory.rm(str(tmp_path), recursive=True)


@pytest.fixture
def command(programs):
    def json_rows(*arguments):
        done = subprocess.run([programs / "pinstripe", *arguments], capture_output=True, text=True)
        if done.returncode == 1:
            raise ValueError(done.stderr)
        done.check_returncode()
        return [json.loads(line) for line in done.stdout.splitlines()]

    return json_rows


def arrow_rows(stream):
    return [row.values() for row in pyarrow.table(stream).to_pylist()]


def rows_in_shares(sql, folder, shares):
    """Does in this process what pinstripe.spark.query does on a cluster."""
    options = query_options((), {"t": folder}, Stores(None, None))
    _, has_partials = _native.split_query(sql, options)
    runs = [{**options, "share_index": index, "share_count": shares} for index in range(shares)]
    if has_partials:
        first, *rest = (_native.run_share(sql, run) for run in runs)
        merged = _native.merge_partials(sql, {**options, "partials": rest})
        runs = [{**options, "partials": [first, merged]}]
    return [row for run in runs for row in arrow_rows(OpenStream(_native.query_stream(sql, run)))]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_query_gives_the_same_rows(seed, table, command):
    folder, _ = table
    rng = random.Random(seed)
    interfaces = {
        "command": lambda sql: (
            [row.get(f"c{i}") for i in range(4)]
            for row in command("query", "--table", f"t={folder}", "--to", "json", sql)
        ),
        "Arrow": lambda sql: arrow_rows(pinstripe.query(sql, t=folder)),
        "file": lambda sql: pinstripe.query(sql, t=f"file://{folder}", threads=1).fetchall(),
        "memory": lambda sql: pinstripe.query(sql, t=f"memory://{folder}/*/*.pin").fetchall(),
        "shares": lambda sql: rows_in_shares(sql, folder, rng.randint(2, 5)),
    }
    answered = 0
    for sql in [random_tables.query(rng) for _ in range(QUESTIONS)]:
        expected = answer(lambda sql: pinstripe.query(sql, t=folder).fetchall(), sql)
        answered += expected != "refused"
        for name, ask in interfaces.items():
            allowed = [expected, NO_DOUBLE] if name in ("Arrow", "shares") else [expected]
            assert answer(ask, sql) in allowed, f"{name}: {sql}"
    assert answered >= QUESTIONS // 4


@pytest.mark.parametrize("seed", SEEDS)
def test_a_condition_picks_the_same_records(seed, table, command):
    folder, records = table
    rng = random.Random(seed)
    local, remote = pinstripe.open(folder), pinstripe.open(f"memory://{folder}")
    interfaces = {
        "SQL": lambda where: pinstripe.query(
            f"SELECT id FROM t WHERE {where}", t=folder
        ).fetchall(),
        "cat": lambda where: ([row["id"]] for row in command("cat", folder, "--where", where)),
        "records": lambda where: ([record.id] for record in local.records(where=where)),
        "remote": lambda where: ([record.id] for record in remote.records(["id"], where)),
        "Arrow": lambda where: arrow_rows(local.scan(["id"], where)),
    }
    # One whose answer the records themselves give.
    known = {"s = 'a'": [(record["id"],) for record in records if record.get("s") == "a"]}
    for where in [*known, *(random_tables.condition(rng) for _ in range(QUESTIONS))]:
        expected = known.get(where, answer(interfaces["SQL"], where))
        for name, ask in interfaces.items():
            assert answer(ask, where) == expected, f"{name}: {where}"
