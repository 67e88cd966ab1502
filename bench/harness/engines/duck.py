"""DuckDB, in this process, on its own database file. It reads records through ptars."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow

from ..checks import Answer, require
from ..datasets import Generated
from ..figures import Figure, seconds_of, size_of
from ..workspace import Workspace
from .arrow import ptars_handler
from .package import time_arrow


@dataclass(frozen=True)
class DuckDb:
    workspace: Workspace

    def _connect(self, path: Path, *, read_only: bool) -> Any:
        connection = duckdb.connect(path, read_only, {"threads": self.workspace.threads})
        connection.execute("SET enable_progress_bar = false")
        return connection

    def _loader(self, dataset: Generated) -> Callable[[Path], None]:
        handler = ptars_handler(dataset.descriptors(self.workspace), dataset.message)
        parts = dataset.parts(self.workspace)

        def load(path: Path) -> None:
            batches = (handler.read_size_delimited_file(str(part)) for part in parts)
            records = pyarrow.RecordBatchReader.from_batches(handler.schema(), batches)
            with self._connect(path, read_only=False) as connection:
                connection.register("records", records)
                (loaded,) = connection.execute("CREATE TABLE t AS FROM records").fetchone()
            require(loaded == dataset.count(self.workspace), f"DuckDB loaded {loaded} records")

        return load

    def database(self, dataset: Generated) -> Path:
        name = f"{dataset.stem(self.workspace)}.duckdb"
        return self.workspace.kept(name, lambda path: self._loader(dataset)(path))

    def load(self, dataset: Generated) -> Figure:
        return self.workspace.time_writing(self._loader(dataset))

    def load_from(self, source: str, dataset: Generated) -> Figure:
        """Loads the dataset from a form of it that DuckDB reads itself."""

        def load(path: Path) -> None:
            with self._connect(path, read_only=False) as connection:
                (loaded,) = connection.execute(f"CREATE TABLE t AS FROM {source}").fetchone()
            require(loaded == dataset.count(self.workspace), f"DuckDB loaded {loaded} records")

        return self.workspace.time_writing(load)

    def parquet_size(self, dataset: Generated) -> Figure:
        def write(path: Path) -> None:
            with self._connect(self.database(dataset), read_only=True) as connection:
                connection.execute(f"COPY t TO '{path}' (FORMAT parquet, COMPRESSION zstd)")

        return size_of(self.workspace.kept(f"{dataset.stem(self.workspace)}.duckdb.parquet", write))

    def to_arrow(self, dataset: Generated, sql: str) -> tuple[Figure, Answer]:
        with self._connect(self.database(dataset), read_only=True) as connection:
            return time_arrow(self.workspace, lambda: connection.sql(sql).to_arrow_table())

    def query(
        self, dataset: Generated, sql: str, attached: Sequence[Generated] = ()
    ) -> tuple[Figure, Answer]:
        with self._connect(self.database(dataset), read_only=True) as connection:
            for other in attached:
                connection.execute(f"ATTACH '{self.database(other)}' AS {other.shape}")

            def fetch() -> Any:
                return connection.execute(sql).fetchall()

            answer = [[str(cell) for cell in row] for row in fetch()]
            return self.workspace.repeat(lambda: seconds_of(fetch)), answer
