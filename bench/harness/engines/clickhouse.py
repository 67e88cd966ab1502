"""ClickHouse, in this process through chdb."""

import math
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from chdb.session import Session

from ..checks import Answer, parse_csv, require
from ..datasets import Generated
from ..figures import Figure, seconds_of, size_of
from ..workspace import PATIENCE_SECONDS, Workspace


class ClickHouse:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _session(self) -> Any:
        session = Session(str(self._workspace.data / "clickhouse"))
        threads = self._workspace.threads
        session.query(
            f"SET max_threads = {threads}, max_insert_threads = {threads}, flatten_nested = 0,"
            " use_query_cache = 0, use_query_condition_cache = 0,"
            # These give standard SQL's answers, spelt as Python's.
            " union_default_mode = 'DISTINCT', intersect_default_mode = 'DISTINCT',"
            " except_default_mode = 'DISTINCT', format_csv_null_representation = 'None'"
        )
        return session

    def _execute(self, sql: str) -> str:
        return str(self._session.query(sql, "CSV").data())

    def _schema_setting(self, dataset: Generated) -> str:
        message = dataset.message.rpartition(".")[2]
        return f"SETTINGS format_schema = '{dataset.proto(self._workspace)}:{message}'"

    def _records(self, dataset: Generated, files: Path) -> str:
        return f"SELECT * FROM file('{files}', 'Protobuf') {self._schema_setting(dataset)}"

    def kept_table(self, database: str, columns: Callable[[], str], key: str, rows: str) -> str:
        """A table for queries, sorted and merged. It is made unless an earlier run left it."""
        table, partial = f"{database}.t", f"{database}.partial"
        self._execute(f"CREATE DATABASE IF NOT EXISTS {database}")
        if int(self._execute(f"EXISTS TABLE {table}")):
            return table
        self._execute(
            f"CREATE OR REPLACE TABLE {partial} ({columns()})"
            f" ENGINE = MergeTree ORDER BY {key} SETTINGS old_parts_lifetime = 0"
        )
        self._execute(f"INSERT INTO {partial} {rows}")
        self._execute(f"OPTIMIZE TABLE {partial} FINAL")
        self._execute(f"RENAME TABLE {partial} TO {table}")
        return table

    def table(self, dataset: Generated) -> str:
        """With dictionaries for repetitive strings."""
        records = self._records(dataset, dataset.stream(self._workspace))

        def columns() -> str:
            described = self._execute(f"DESCRIBE ({records}) {self._schema_setting(dataset)}")
            return ", ".join(
                f"{name} {type_name}"
                if name in dataset.varied_strings
                else f"{name} {type_name.replace('String', 'LowCardinality(String)')}"
                for name, type_name, *_ in parse_csv(described)
            )

        return self.kept_table(dataset.stem(self._workspace), columns, dataset.sort_key, records)

    def load(
        self, dataset: Generated, *, from_parts: bool = False, patient: bool = False
    ) -> Figure:
        workspace = self._workspace
        files = dataset.stream(workspace)
        if from_parts:
            files = dataset.parts(workspace)[0].with_name("*.pb")
        return self.load_from(self._records(dataset, files), dataset, patient=patient)

    def load_from(self, select: str, dataset: Generated, *, patient: bool = False) -> Figure:
        workspace = self._workspace
        create = "CREATE OR REPLACE TABLE default.loaded ENGINE = MergeTree ORDER BY tuple() AS "
        create += select
        self._execute("SELECT 1")  # Starts the engine.

        def sample() -> float:
            os.sync()
            seconds = seconds_of(lambda: self._execute(create))
            loaded = int(self._execute("SELECT count() FROM default.loaded"))
            # Its background merges would slow whatever is measured next.
            self._execute("DROP TABLE default.loaded SYNC")
            require(loaded == dataset.count(workspace), f"ClickHouse loaded {loaded} records")
            return seconds

        return workspace.repeat(sample, patience_seconds=math.inf if patient else PATIENCE_SECONDS)

    def export(self, dataset: Generated) -> Figure:
        records = f"SELECT * FROM {self.table(dataset)} {self._schema_setting(dataset)}"
        return self._workspace.time_writing(
            lambda path: self._execute(f"INSERT INTO FUNCTION file('{path}', 'Protobuf') {records}")
        )

    def parquet_size(self, dataset: Generated) -> Figure:
        def write(path: Path) -> None:
            self._execute(
                f"INSERT INTO FUNCTION file('{path}', 'Parquet')"
                f" SELECT * FROM {self.table(dataset)} ORDER BY {dataset.sort_key}"
                " SETTINGS output_format_parquet_compression_method = 'zstd',"
                " output_format_parquet_write_bloom_filter = 0"
            )

        name = f"{dataset.stem(self._workspace)}.clickhouse.parquet"
        return size_of(self._workspace.kept(name, write))

    def query(self, dataset: Generated, sql: str) -> tuple[Figure, Answer]:
        return self.query_table(self.table(dataset), sql)

    def query_table(self, table: str, sql: str) -> tuple[Figure, Answer]:
        self._execute(f"USE {table.partition('.')[0]}")
        answer = parse_csv(self._execute(sql))
        return self._workspace.repeat(lambda: seconds_of(lambda: self._execute(sql))), answer
