"""The reference workload: in, out, and its size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

from ..checks import require, same_bytes
from ..datasets import REQUESTS, message_class
from ..engines.arrow import parquet_snappy, vortex_default
from ..engines.lineup import Lineup
from ..framing import records_in
from ..table import Baseline, Row
from .sizes import columnar_sizes, size_rows

# libprotobuf would take half a minute a run on them all.
JSON_SAMPLE = replace(REQUESTS, full_count=REQUESTS.full_count // 4)


def _shred_rows(engines: Lineup) -> Iterator[Row]:
    clickhouse_load = partial(engines.clickhouse_load, REQUESTS)
    yield Row(
        "shred.requests",
        partial(engines.shred, REQUESTS),
        [
            Baseline("ClickHouse", partial(clickhouse_load, patient=True), 8),
            Baseline("ptars, Parquet", partial(engines.arrow.load, REQUESTS, parquet_snappy), 2),
            Baseline("ptars, Vortex", partial(engines.arrow.load, REQUESTS, vortex_default), 2),
            Baseline("ptars, DuckDB", partial(engines.duckdb.load, REQUESTS), 2),
            Baseline("ClickHouse, input cut up", partial(clickhouse_load, from_parts=True), 2),
            Baseline("zstd -3", partial(engines.zstd.compress, REQUESTS)),
        ],
    )
    yield Row(
        "shred.requests.one_thread",
        partial(engines.shred, REQUESTS, threads=1),
        [Baseline("libprotobuf, parse only", partial(engines.libprotobuf.parse, REQUESTS), 2)],
    )


def _cat_rows(engines: Lineup) -> Iterator[Row]:
    workspace = engines.workspace

    def check_two_columns(output: Path) -> None:
        request = message_class(REQUESTS.descriptors(workspace), REQUESTS.message)
        pairs = zip(records_in(REQUESTS.stream(workspace)), records_in(output), strict=True)
        for whole, part in islice(pairs, None, None, 100):
            original = request.FromString(whole)
            spans = [{"duration_us": span.duration_us} for span in original.spans]
            pruned = request(time_us=original.time_us, spans=spans)
            require(request.FromString(part) == pruned, "a partial record is wrong")

    def check_json(output: Path) -> None:
        expected = engines.libprotobuf.json_file(JSON_SAMPLE)
        require(same_bytes(output, expected), "the JSON differs from libprotobuf's")

    cat_all = partial(engines.cat_all, REQUESTS)
    yield Row(
        "cat.requests",
        cat_all,
        [Baseline("ClickHouse", partial(engines.clickhouse_export, REQUESTS), 6)],
    )
    two_columns = ("--to", "delimited", "--columns", "time_us,spans.duration_us")
    yield Row(
        "cat.requests.two_columns",
        partial(engines.pinstripe.cat, REQUESTS, *two_columns, check=check_two_columns),
        [Baseline("all columns", cat_all, 5, is_peer=False)],
    )
    yield Row(
        "cat.requests.json",
        partial(engines.pinstripe.cat, JSON_SAMPLE, "--to", "json", check=check_json),
        [Baseline("libprotobuf", partial(engines.libprotobuf.convert, "to_json", JSON_SAMPLE), 3)],
    )


def _library_rows(engines: Lineup) -> Iterator[Row]:
    load = Baseline("ClickHouse", partial(engines.clickhouse_load, REQUESTS, patient=True))
    yield Row("library.write", partial(engines.pinstripe.write_each, REQUESTS), [load])
    export = Baseline("ClickHouse", partial(engines.clickhouse_export, REQUESTS))
    yield Row("library.read", partial(engines.pinstripe.read_each, REQUESTS), [export])


def _checking_rows(engines: Lineup) -> Iterator[Row]:
    unpack = [Baseline("zstd -d", cache(partial(engines.zstd.decompress, REQUESTS)))]
    yield Row("verify.requests", partial(engines.pinstripe.verify, REQUESTS), unpack)
    yield Row("recover.requests", partial(engines.pinstripe.recover, REQUESTS), unpack)


def rows(engines: Lineup) -> Iterator[Row]:
    yield from _shred_rows(engines)
    yield from _cat_rows(engines)
    yield from _library_rows(engines)
    yield from _checking_rows(engines)
    peers = columnar_sizes(engines, REQUESTS)
    yield from size_rows(engines, "requests", REQUESTS, peers, zstd_saving=0.15)
