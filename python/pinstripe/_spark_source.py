"""The Spark data source "pinstripe"."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow
from pyspark.sql.datasource import (
    DataSource,
    DataSourceArrowWriter,
    DataSourceReader,
    InputPartition,
    WriterCommitMessage,
)

from . import _native
from ._query import query_options
from ._spark_types import arrow_schema, reader_of, spark_batches, spark_schema
from ._stores import Stores
from ._write import write

# About 128 MB of records, which is what Spark gives a task of other formats.
_ROW_GROUPS_PER_PARTITION = 8


def location_of(path: str) -> str:
    """A URL for fsspec, or else an absolute path, since executors have their own working folders.

    Hadoop spells a URL without a host with one slash or with three.
    """
    url = re.fullmatch(r"([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*))?(/.*)?", path, re.DOTALL)
    if url is None:
        if path.startswith("file:"):
            raise ValueError(f"{path} needs an absolute path, as in file:///data/logs")
        # A chain of fsspec's protocols, such as simplecache::s3://logs, is a URL too.
        return path if "://" in path else str(Path(path).expanduser().absolute())
    scheme, host, rest = url[1].lower(), url[2] or "", url[3] or ""
    if scheme != "file":
        return f"{scheme}://{host}{rest}"
    if host not in ("", "localhost") or not rest:
        raise ValueError(f"{path} is no local path; write one as in file:///data/logs")
    return rest


def _path_in(options: Mapping[str, str]) -> str:
    if "path" not in options:
        raise ValueError("the pinstripe format takes one path: a file, a folder or a glob")
    return location_of(options["path"])


class _Reader(DataSourceReader):  # type: ignore[misc]
    """Must not implement `pushFilters`.

    Spark keeps one reader for a DataFrame and all that are derived from it. A reader that had taken
    the filters of one query would go on applying them to later ones, which have none.
    """

    def __init__(self, options: Mapping[str, str]) -> None:
        self._path = _path_in(options)
        self._stores = Stores(None, json.loads(options.get("storage_options", "{}")))
        self._columns = options["columns"].split(",") if "columns" in options else None
        self._where = options.get("where")
        self._row_groups_each = int(options.get("row_groups", _ROW_GROUPS_PER_PARTITION))
        self.schema = spark_schema(reader_of(self._stream()).schema)

    def partitions(self) -> Sequence[Any]:
        options = query_options((), {"t": self._path}, self._stores)
        row_groups, _ = _native.split_query("SELECT COUNT(*) FROM t", options)
        count = max(1, -(-row_groups // self._row_groups_each))
        return [InputPartition((index, count)) for index in range(count)]

    def read(self, partition: Any) -> Iterator[Any]:
        return spark_batches(self._stream(*partition.value), self.schema)

    def _stream(self, index: int = 0, count: int = 1) -> object:
        options = {
            "stores": self._stores,
            "columns": self._columns,
            "where": self._where,
            "microseconds": True,
            "share_index": index,
            "share_count": count,
            "threads": 1,
        }
        return _native.scan_stream(os.fsencode(self._path), options)


@dataclass
class _Written(WriterCommitMessage):  # type: ignore[misc]
    name: str


class _Writer(DataSourceArrowWriter):  # type: ignore[misc]
    """Tasks write into a hidden folder, and one rename makes all of their files appear."""

    def __init__(self, options: Mapping[str, str], schema: Any, overwrite: bool) -> None:
        if "://" in (path := _path_in(options)):
            raise ValueError(
                f"the pinstripe format cannot write to {path.partition(':')[0]}: URLs; "
                "give a folder that every executor has mounted"
            )
        self._folder = Path(path).resolve()
        self._schema = schema
        self._overwrite = overwrite
        self._compression: Any = options.get("compression", "auto")
        self._job = uuid.uuid4().hex
        self._staging = self._folder.with_name(f".{self._folder.name}.{self._job}")

    def write(self, iterator: Iterator[Any]) -> _Written:
        self._staging.mkdir(parents=True, exist_ok=True)
        name = f"{uuid.uuid4().hex}.pin"
        # Spark's settings choose the time zone of its batches, and the width of their offsets.
        schema = arrow_schema(self._schema)
        cast = (batch.cast(schema) for batch in iterator)
        batches = pyarrow.RecordBatchReader.from_batches(schema, cast)
        write(
            self._staging / name,
            batches,
            compression=self._compression,
            threads=1,
            keep_unfinished=False,
        )
        return _Written(name)

    def commit(self, messages: list[Any]) -> None:
        # A task that was run twice has left a file that no message names.
        complete = self._staging / "complete"
        complete.mkdir(parents=True)
        for index, message in enumerate(messages):
            (self._staging / message.name).rename(complete / f"part-{index:05}.pin")
        if self._overwrite and self._folder.exists():
            self._folder.rename(self._staging / "replaced")
        is_new = not self._folder.exists() or not any(self._folder.iterdir())
        complete.rename(self._folder if is_new else self._folder / f"append-{self._job}")
        shutil.rmtree(self._staging)

    def abort(self, messages: list[Any]) -> None:
        if (self._staging / "replaced").exists() and not self._folder.exists():
            (self._staging / "replaced").rename(self._folder)
        shutil.rmtree(self._staging, ignore_errors=True)


class PinstripeSource(DataSource):  # type: ignore[misc]
    """What `spark.read.format("pinstripe")` and `frame.write.format("pinstripe")` use."""

    @classmethod
    def name(cls) -> str:
        return "pinstripe"

    def schema(self) -> Any:
        return _Reader(self.options).schema

    def reader(self, schema: Any) -> _Reader:
        reader = _Reader(self.options)
        if reader.schema != schema:
            raise ValueError("the files bring their own schema; choose with the option 'columns'")
        return reader

    def writer(self, schema: Any, overwrite: bool) -> _Writer:
        return _Writer(self.options, schema, overwrite)
