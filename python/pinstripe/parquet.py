"""Parquet to Pinstripe and back, a batch at a time. It needs pyarrow."""

import argparse
import base64
import io
import json
import os
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import pyarrow
import pyarrow.parquet

from . import _native, _table
from ._schema import MessageType, PathLike, load_type
from ._write import WriteOptions, WriteSummary, write

# Keys of a Parquet file's metadata. A lossless scan gives the first two.
_TYPE_NAME = b"pinstripe.type"
_DESCRIPTORS = b"pinstripe.descriptors"
_COLUMNS = b"pinstripe.columns"

_PARQUET_MAGIC = b"PAR1"
# Endings that promise another format, or that the whole file is compressed.
_OTHER_ENDINGS = {
    *(".pin", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".arrow", ".feather", ".avro", ".orc"),
    *(".gz", ".zst", ".bz2", ".xz", ".zip"),
}
_HOW_TO_OVERWRITE = "pass --overwrite (overwrite in a program)"


class _ParquetRows:
    """Has a length, as a table does, since it can be read twice."""

    def __init__(self, path: PathLike) -> None:
        self._file = pyarrow.parquet.ParquetFile(path)

    def __len__(self) -> int:
        return int(self._file.metadata.num_rows)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        batches = self._batches()
        # The batches lack any group without fields, which the file's schema has.
        first = next(batches, None)
        schema = self._file.schema_arrow if first is None else first.schema
        batches = batches if first is None else chain([first], batches)
        return pyarrow.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__()

    def _batches(self) -> Iterator[Any]:
        # pyarrow cannot join the dictionaries of two row groups in one nested column.
        for row_group in range(self._file.num_row_groups):
            yield from self._file.iter_batches(row_groups=[row_group])

    def exported_type(self) -> _native.Schema | None:
        """The type that `to_parquet` has noted, unless another program has since added columns."""
        schema = self._file.schema_arrow
        metadata = schema.metadata or {}
        if _COLUMNS not in metadata or set(schema.names) - set(json.loads(metadata[_COLUMNS])):
            return None
        return _native.Schema(
            base64.b64decode(metadata[_DESCRIPTORS]), metadata[_TYPE_NAME].decode()
        )


class _Sink(io.RawIOBase):
    """Lets pyarrow write to one of the library's outputs."""

    def __init__(self, output: _native.Output) -> None:
        self._output = output

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._output.write(bytes(data))
        return len(data)


def _check_is_parquet_or_empty(path: Path) -> None:
    if not path.is_file():
        return
    with path.open("rb") as earlier:
        if earlier.read(len(_PARQUET_MAGIC)) not in (_PARQUET_MAGIC, b""):
            raise FileExistsError(
                f"{path} exists and is not a Parquet file, so it stays as it was; choose another "
                f"name for the output, or {_HOW_TO_OVERWRITE}"
            )


def _check_has_no_rows(path: Path) -> None:
    if path.is_file() and path.stat().st_size > 0 and pyarrow.parquet.read_metadata(path).num_rows:
        raise FileExistsError(
            f"{path} has rows and the output has none, so it stays as it was; to empty it, "
            f"{_HOW_TO_OVERWRITE}"
        )


def from_parquet(
    source: PathLike, path: PathLike, type: MessageType = None, **options: Unpack[WriteOptions]
) -> WriteSummary:
    """Writes the rows of a Parquet file to a .pin file, as `pinstripe.write` does.

    Those of a file that `to_parquet` wrote become the records that they were.
    """
    rows = _ParquetRows(source)
    options["made_from"] = [*options.get("made_from", ()), os.fspath(source)]
    return write(path, rows, type or rows.exported_type(), **options)


def to_parquet(
    source: PathLike, path: PathLike, *, microseconds: bool = False, overwrite: bool = False
) -> None:
    """Writes a .pin file, folder or glob to one Parquet file, which appears only when complete.

    Unless `overwrite` is set, it replaces only a Parquet file, and never rows with none.
    """
    target = Path(path)
    if target.suffix.lower() in _OTHER_ENDINGS:
        raise ValueError(f"{path}: its ending stands for another format; end it with .parquet")
    scan = _table.lossless_scan(source, microseconds)
    batches = pyarrow.RecordBatchReader.from_stream(scan)
    if not batches.schema.names and any(batch.num_rows for batch in batches):
        raise ValueError(
            f"the records of {source} have no fields, and Parquet has no rows without columns"
        )
    columns = {_COLUMNS: json.dumps(batches.schema.names)}
    schema = batches.schema.with_metadata(batches.schema.metadata | columns)
    output = _native.Output(os.fsencode(path), os.fsencode(source))
    try:
        if not overwrite:
            _check_is_parquet_or_empty(target)
        rows = 0
        with pyarrow.parquet.ParquetWriter(_Sink(output), schema, compression="zstd") as writer:
            for batch in batches:
                writer.write_batch(batch)
                rows += batch.num_rows
        if rows == 0 and not overwrite:
            _check_has_no_rows(target)
        output.commit()
    finally:
        output.close()


def main() -> int:
    parser = argparse.ArgumentParser(
        "pinstripe-parquet",
        description="Converts Parquet to Pinstripe, or back, as the output's name says.",
        epilog="Example: pinstripe-parquet logs.parquet logs.pin",
    )
    parser.add_argument("input", help="a Parquet file, or else a .pin file, folder or glob")
    parser.add_argument("output", help="OUT.pin or OUT.parquet")
    parser.add_argument("--proto", help="for OUT.pin: a .proto file or descriptor set to fit")
    parser.add_argument("--type", default="", help="the records' message type in it")
    parser.add_argument("--microseconds", action="store_true", help="for times past 1677-2262")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace even another kind of file, or rows with none",
    )
    given = parser.parse_args()
    if not given.output.lower().endswith((".pin", ".parquet")):
        parser.error("the output has to end in .pin or .parquet")
    if Path(given.input).resolve() == Path(given.output).resolve():
        parser.error("the output is the input")
    try:
        if given.output.lower().endswith(".pin"):
            message_type = load_type(given.proto, given.type) if given.proto else None
            from_parquet(given.input, given.output, message_type, overwrite=given.overwrite)
        else:
            to_parquet(
                given.input,
                given.output,
                microseconds=given.microseconds,
                overwrite=given.overwrite,
            )
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        # It may quote a column's name, which must not drive the terminal.
        message = _native.printable_lines(str(error).encode(errors="surrogateescape"))
        print(f"pinstripe-parquet: {message}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
