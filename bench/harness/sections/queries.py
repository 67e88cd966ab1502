"""The queries in bench/queries, and the time that the command takes to start."""

import tomllib
from collections.abc import Iterator
from functools import partial

from ..checks import Answer, parse_csv, require
from ..datasets import REQUESTS, SHAPES, Generated
from ..engines.lineup import Lineup
from ..figures import Figure, median, seconds_of
from ..table import Baseline, Row
from ..workspace import ROOT, run
from .contest import Contest, mean_row


def queries_in(file_name: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((ROOT / "bench/queries" / file_name).read_text())


def stored_answer(engines: Lineup, name: str) -> Answer | None:
    path = ROOT / "bench/answers" / f"{name}.csv"
    return parse_csv(path.read_text()) if engines.workspace.scale == 1 else None


def contest_on(
    engines: Lineup, dataset: Generated, query: dict[str, str], stored: Answer | None = None
) -> Contest:
    peers = {
        "ClickHouse": partial(engines.clickhouse.query, dataset, query["clickhouse"]),
        "DuckDB": partial(engines.duckdb.query, dataset, query["duckdb"]),
    }
    return Contest(partial(engines.pinstripe.query, dataset, query["pinstripe"]), peers, stored)


def _query_rows(
    prefix: str, file_name: str, each_target: float, mean_target: float | None, engines: Lineup
) -> Iterator[Row]:
    contests = {}
    for name, query in queries_in(file_name).items():
        dataset = SHAPES[query["shape"]] if "shape" in query else REQUESTS
        contests[name] = contest_on(engines, dataset, query, stored_answer(engines, name))
        yield contests[name].row(f"{prefix}.{name}", each_target)
    yield mean_row(f"{prefix}.geometric_mean", contests, mean_target)


def startup_rows(engines: Lineup) -> Iterator[Row]:
    workspace = engines.workspace

    def time_process(*command: object) -> Figure:
        # These take milliseconds, and so need more runs to settle.
        return median([seconds_of(lambda: run(*command)) for _ in range(20 * workspace.runs)])

    def count_records() -> Figure:
        table = f"t={engines.pinstripe.file(REQUESTS)}"
        command = engines.pinstripe.command(
            "query", "SELECT COUNT(*) FROM t", "--table", table, "--to", "csv"
        )
        counted = parse_csv(run(*command))[1:]
        require(counted == [[str(REQUESTS.count(workspace))]], f"Pinstripe counted {counted}")
        return time_process(*command)

    protoc = Baseline("protoc --version", partial(time_process, "protoc", "--version"), 0.5)
    yield Row("startup.query", count_records, [protoc])


SECTIONS = {
    "queries": partial(_query_rows, "query", "reference.toml", 2, 5),
    "more": partial(_query_rows, "more", "shapes.toml", 1, None),
    "startup": startup_rows,
}
