"""Pinstripe on Spark 4. Every executor needs this package, and has to reach the same files."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow

from . import _native
from ._query import Parameters, query_options
from ._schema import PathLike
from ._spark_source import PinstripeSource, location_of
from ._spark_types import arrow_schema, reader_of, spark_batches, spark_schema
from ._stores import Stores

# How many partial states one node of the tree merges.
_FAN_IN = 16
# So that a lost task has at most about 4 GB of records to do again.
_MAX_ROW_GROUPS_PER_SHARE = 256


def register(spark: Any) -> None:
    """Adds the format "pinstripe" to a session that has not found it among the packages."""
    spark.dataSource.register(PinstripeSource)


@dataclass(frozen=True)
class _Job:
    """What travels to the executors."""

    sql: str
    options: Mapping[str, object]
    shares: int

    def run_share(self, index: int) -> tuple[int, bytes]:
        return index, _native.run_share(self.sql, self._options_of(index))

    def merge(self, partials: Iterable[tuple[int, bytes]]) -> bytes:
        return _native.merge_partials(self.sql, {**self.options, "partials": _in_order(partials)})

    def stream_of(self, index: int) -> object:
        return _native.query_stream(self.sql, self._options_of(index))

    def _options_of(self, index: int) -> dict[str, object]:
        return {**self.options, "share_index": index, "share_count": self.shares}


def _in_order(partials: Iterable[tuple[int, bytes]]) -> list[bytes]:
    return [partial for _, partial in sorted(partials)]


def _merged_in_a_tree(context: Any, job: _Job) -> list[bytes]:
    count = job.shares
    level = context.parallelize(range(count), count).map(job.run_share)
    while count > _FAN_IN:
        count = -(-count // _FAN_IN)
        by_parent = level.keyBy(lambda partial: partial[0] // _FAN_IN)
        level = by_parent.groupByKey(count).mapValues(job.merge)
    return _in_order(level.collect())


def query(
    spark: Any,
    sql: str,
    parameters: Parameters = (),
    *,
    filesystem: Any = None,
    storage_options: Mapping[str, Any] | None = None,
    shares: int | None = None,
    memory_limit: int | None = None,
    **tables: PathLike,
) -> Any:
    """Runs Pinstripe's SQL on the executors, and gives a DataFrame.

    The largest table is cut into `shares`, by default one for each core of the cluster. Each task
    scans and aggregates one, within `memory_limit` bytes, and reads any other table whole. Their
    states merge in a tree. A plan that cannot be split that way is a NotImplementedError.
    """
    if filesystem is None:
        tables = {name: location_of(os.fsdecode(path)) for name, path in tables.items()}
    options = query_options(parameters, tables, Stores(filesystem, storage_options))
    options |= {"microseconds": True, "memory_limit": memory_limit}
    row_groups, has_partials = _native.split_query(sql, options)
    context = spark.sparkContext
    shares = shares or max(context.defaultParallelism, row_groups // _MAX_ROW_GROUPS_PER_SHARE)
    threads = int(spark.conf.get("spark.task.cpus", "1"))
    job = _Job(sql, {**options, "threads": threads}, max(1, min(shares, row_groups)))
    schema = spark_schema(reader_of(_native.query_stream(sql, options)).schema)

    if has_partials:
        stream = _native.query_stream(sql, {**options, "partials": _merged_in_a_tree(context, job)})
        table = pyarrow.Table.from_batches(spark_batches(stream, schema), arrow_schema(schema))
        # Spark fails on an Arrow table that has structs but no rows.
        return spark.createDataFrame(table if len(table) else [], schema)

    def read(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            for index in batch["id"].to_pylist():
                yield from spark_batches(job.stream_of(index), schema)

    return spark.range(job.shares, numPartitions=job.shares).mapInArrow(read, schema)
