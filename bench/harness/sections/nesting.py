"""The nested features that the reference queries leave out, and all of them on a small log."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pyarrow

from ..datasets import REQUESTS, Generated
from ..engines.lineup import Lineup
from ..engines.package import import_package, time_arrow
from ..table import Row
from .contest import Contest, summed_up
from .queries import contest_on, queries_in

SMALL = replace(REQUESTS, full_count=1000)
NESTED_RESULT = "SELECT time_us, client, spans FROM t WHERE latency_ms > 50"


def _contests(engines: Lineup, dataset: Generated, *files: str) -> dict[str, Contest]:
    workspace = engines.workspace

    def to_arrow() -> pyarrow.Table:
        query, file = import_package(workspace).query, engines.pinstripe.file(dataset)
        return pyarrow.table(query(NESTED_RESULT, t=file, threads=workspace.threads))

    contests = {
        name: contest_on(engines, dataset, query)
        for file in files
        for name, query in queries_in(file).items()
    }
    peers = {"DuckDB": partial(engines.duckdb.to_arrow, dataset, NESTED_RESULT)}
    return contests | {"result": Contest(partial(time_arrow, workspace, to_arrow), peers)}


def rows(engines: Lineup) -> Iterator[Row]:
    for name, contest in _contests(engines, REQUESTS, "nesting.toml").items():
        yield contest.row(f"nesting.{name}", 1)
    small = _contests(engines, SMALL, "reference.toml", "nesting.toml")
    del small["outer_key"]  # Some of its sums are then of nothing, which ClickHouse calls 0.
    yield from summed_up("nesting.small", small)
