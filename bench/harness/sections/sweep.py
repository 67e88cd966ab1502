"""Each feature by itself beside its peers, on a flat table of two sizes."""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
import pyarrow.parquet

from ..checks import Answer, parse_csv, require
from ..engines.lineup import Lineup
from ..engines.package import import_package, time_rows
from ..figures import Figure, seconds_of
from ..table import Baseline, Row
from ..workspace import ROOT, run
from .contest import PINSTRIPE, Contest, mean_row, summed_up

SWEEP = tomllib.loads((ROOT / "bench/queries/sweep.toml").read_text())
ROWS, CLICKHOUSE = SWEEP.pop("table"), SWEEP.pop("clickhouse")
THROUGH_EACH_INTERFACE = "SELECT level, COUNT(*), SUM(n) FROM t GROUP BY 1 ORDER BY 1"


def _queries_of(group: str) -> Iterator[tuple[str, str, str]]:
    """Each one's name, its shared spelling, and ClickHouse's."""
    form = SWEEP[group]["form"]
    for name, text in SWEEP[group].items():
        if name != "form":
            theirs = form.replace("{}", CLICKHOUSE.get(group, {}).get(name, text))
            theirs = re.sub(r"\w+", lambda w: CLICKHOUSE["functions"].get(w[0], w[0]), theirs)
            yield name, form.replace("{}", text), theirs


class Table:
    """The table `t`, in each form that is asked for."""

    def __init__(self, engines: Lineup, count: int) -> None:
        self.engines, self.workspace, self.count = engines, engines.workspace, count

    @cached_property
    def duck(self) -> Any:
        def write(path: Path) -> None:
            with duckdb.connect(path) as connection:
                rows = ROWS.replace("$rows", str(self.count))
                connection.execute(f"CREATE TABLE t AS {rows}")

        path = self.workspace.kept(f"sweep-{self.count}.duckdb", write)
        connection = duckdb.connect(path, True, {"threads": self.workspace.threads})
        return connection.execute("SET enable_progress_bar = false")

    @cached_property
    def arrow(self) -> Any:
        return self.duck.sql("FROM t").to_arrow_table()

    @cached_property
    def pin(self) -> Path:
        path = self.workspace.scratch / f"sweep-{self.count}.pin"
        import_package(self.workspace).write(path, self.arrow)
        return path

    @cached_property
    def clickhouse(self) -> str:
        rows = f"SELECT * FROM file('{self.exported('parquet')}')"
        return self.engines.clickhouse.kept_table(
            f"sweep_{self.count}", lambda: CLICKHOUSE["columns"], "id", rows
        )

    def exported(self, ending: str) -> Path:
        def write(path: Path) -> None:
            self.duck.execute(f"COPY t TO '{path}'")

        return self.workspace.kept(f"sweep-{self.count}.{ending}", write)

    def query(self, sql: str) -> Any:
        return import_package(self.workspace).query(sql, t=self.pin, threads=self.workspace.threads)

    def contest(self, sql: str, clickhouse_sql: str) -> Contest:
        return Contest(
            partial(time_rows, self.workspace, lambda: self.query(sql).fetchall()),
            {
                "DuckDB": partial(
                    time_rows, self.workspace, lambda: self.duck.execute(sql).fetchall()
                ),
                "ClickHouse": lambda: self.engines.clickhouse.query_table(
                    self.clickhouse, clickhouse_sql
                ),
            },
        )

    def time_writing(self, ending: str, write: Callable[[Path], object]) -> Figure:
        """Checks the number of rows, since the tests check their values."""
        output = self.workspace.scratch / f"sweep-output.{ending}"

        def sample() -> float:
            output.unlink(missing_ok=True)
            return seconds_of(lambda: write(output))

        sample()  # It also makes the input.
        figure = self.workspace.repeat(sample)
        engine = self.query if ending == "pin" else self.duck.execute
        [(count,)] = engine(f"SELECT COUNT(*) FROM '{output}'").fetchall()
        require(count == self.count, f"{output.name} has {count} rows")
        return figure


def _query_rows(prefix: str, table: Table) -> Iterator[Row]:
    every: dict[str, Contest] = {}
    for group in SWEEP:
        contests = {name: table.contest(ours, theirs) for name, ours, theirs in _queries_of(group)}
        yield from summed_up(f"{prefix}.{group}", contests)
        every |= {f"{group}.{name}": contest for name, contest in contests.items()}
    yield mean_row(f"{prefix}.geometric_mean", every, 2)


def _interface_rows(prefix: str, table: Table) -> Iterator[Row]:
    """No peer has a C++ library or a command here, so these stand beside our own Python."""
    sql, pinstripe = THROUGH_EACH_INTERFACE, table.engines.pinstripe

    def through_command() -> tuple[Figure, Answer]:
        command = pinstripe.command("query", sql, f"--table=t={table.pin}", "--to", "csv")
        return time_rows(table.workspace, lambda: parse_csv(run(*command))[1:])

    python = cache(partial(time_rows, table.workspace, lambda: table.query(sql).fetchall()))
    ways = {"cpp": lambda: pinstripe.query_file(table.pin, sql), "command": through_command}
    for name, way in ways.items():
        contest = Contest(way, {"Python": python})
        own = Baseline("through Python", partial(contest.figure, "Python"), is_peer=False)
        yield Row(f"{prefix}.through_{name}", partial(contest.figure, PINSTRIPE), [own])


def _file_rows(prefix: str, table: Table) -> Iterator[Row]:
    workspace = table.workspace

    @cache
    def json_source(ending: str) -> str:
        types = {name: kind for name, kind, *_ in table.duck.execute("DESCRIBE t").fetchall()}
        return f"read_json('{table.exported(ending)}', columns = {types})"

    def row(
        name: str, ending: str, ours: Callable[[Path], object], source: Callable[[], str]
    ) -> Row:
        theirs = "parquet" if ending == "pin" else ending
        peer = partial(
            table.time_writing,
            theirs,
            lambda to: table.duck.execute(f"COPY ({source()}) TO '{to}'"),
        )
        measure = partial(table.time_writing, ending, ours)
        return Row(f"{prefix}.{name}", measure, [Baseline("DuckDB", peer, 1)])

    def result(to: Path) -> None:
        query = ("query", "SELECT * FROM t", f"--table=t={table.pin}", "-o", to)
        run(*table.engines.pinstripe.command(*query))

    def shred(ending: str, to: Path) -> None:
        import_package(workspace).shred(table.exported(ending), to, threads=workspace.threads)

    def merge(sort_by: list[str], to: Path) -> None:
        import_package(workspace).merge(table.pin, to, sort_by=sort_by, threads=workspace.threads)

    def from_parquet(order: str) -> str:
        return f"FROM '{table.exported('parquet')}' {order}"

    # On a small table these would time the start of a process, which DuckDB is spared here.
    for ending in ("csv", "jsonl", "pin") if prefix == "sweep" else ():
        yield row(f"result.{ending}", ending, result, lambda: "FROM t")
    for ending in ("jsonl", "jsonl.gz"):
        source = partial(lambda of: f"FROM {json_source(of)}", ending)
        yield row(f"shred.{ending}", "pin", partial(shred, ending), source)
    yield row("merge", "pin", partial(merge, []), partial(from_parquet, ""))
    yield row("merge.sorted", "pin", partial(merge, ["n"]), partial(from_parquet, "ORDER BY n"))


def _python_rows(prefix: str, table: Table) -> Iterator[Row]:
    workspace = table.workspace

    def time(work: Callable[[], Any]) -> Figure:
        require(len(work()) == table.count, "rows are missing")
        return workspace.repeat(lambda: seconds_of(work))

    def result_row(name: str, sql: str, ours: Callable[[Any], Any], theirs: str) -> Row:
        peer = partial(time, lambda: getattr(table.duck.sql(sql), theirs)())
        measure = partial(time, lambda: ours(table.query(sql)))
        return Row(f"{prefix}.{name}", measure, [Baseline("DuckDB", peer, 1)])

    def write_pin(to: Path) -> None:
        import_package(workspace).write(to, table.arrow, threads=workspace.threads)

    for name, sql in {"numbers": "SELECT id, n, x FROM t", "all": "SELECT * FROM t"}.items():
        yield result_row(f"fetchall.{name}", sql, lambda result: result.fetchall(), "fetchall")
    yield result_row("result.arrow", "SELECT * FROM t", pyarrow.table, "to_arrow_table")
    peer = partial(
        table.time_writing, "parquet", lambda to: pyarrow.parquet.write_table(table.arrow, to)
    )
    measure = partial(table.time_writing, "pin", write_pin)
    yield Row(f"{prefix}.write.arrow", measure, [Baseline("pyarrow, Parquet", peer, 1)])


def _rows(prefix: str, count: int, engines: Lineup) -> Iterator[Row]:
    table = Table(engines, max(1000, int(count * engines.workspace.scale)))
    yield from _query_rows(prefix, table)
    yield from _interface_rows(prefix, table)
    yield from _file_rows(prefix, table)
    yield from _python_rows(prefix, table)


SECTIONS = {"sweep": partial(_rows, "sweep", 2_000_000), "small": partial(_rows, "small", 1000)}
