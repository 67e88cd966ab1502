"""Writing files, from messages, bytes, Arrow or other files."""

import os
import sys
import threading
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import chain
from types import TracebackType
from typing import Any, Literal, NamedTuple, Self, TypedDict, Unpack

from . import _native
from ._arrow_input import ArrowInput
from ._schema import MessageType, PathLike, schema_of
from ._stored import StoredRecords


class WriteOptions(TypedDict, total=False):
    """The keyword arguments of all that writes. They are the flags of `pinstripe shred`.

    Without `overwrite`, only a .pin file or an empty file is replaced, and never one that has
    records by one that has none; anything else is a FileExistsError. `keep_unfinished=False` says
    that the records can be had again, so that a failure need not leave them in a partial file.
    The output is no more public than the files that it is `made_from`.
    """

    compression: Literal["auto", "none", "snappy", "zstd"]
    page_records: int
    row_group_records: int
    sort_by: Sequence[str]
    cluster_by: Sequence[str]
    bloom: Sequence[str]
    skip_bad: bool
    drop_unknown_keys: bool
    check_fit: bool
    drop_folder_keys: bool
    overwrite: bool
    keep_unfinished: bool
    made_from: Sequence[PathLike]
    roll_bytes: int
    roll_age_ms: int
    threads: int
    memory_limit: int


class WriteSummary(NamedTuple):
    """What was written. There are several `files` only if the writer rolls."""

    records: int
    file_bytes: int
    files: list[str]
    skipped_records: int
    first_faults: list[str]


def _summary_of(fields: dict[str, Any]) -> WriteSummary:
    for text in fields.pop("warnings"):
        warnings.warn(text, RuntimeWarning, stacklevel=3)
    for name in ("files", "first_faults"):
        fields[name] = [os.fsdecode(text) for text in fields[name]]
    return WriteSummary(**fields)


def _checked(options: WriteOptions) -> Mapping[str, object]:
    if unknown := options.keys() - WriteOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {**options, "made_from": _names_of(options.get("made_from", ()))}


class Writer:
    """Writes records of one message class to a new file. Threads may share it.

    The file appears when the `with` block ends or `close` is called. It replaces only a .pin file,
    unless `overwrite` is set. Only `discard` throws records away:

    - After an exception in the block, Ctrl-C too, a rolling writer finishes its last file. Any
      other leaves `path` as it was, and warns that its records are in a partial file for `recover`.
    - A writer that is never closed finishes its file when it is collected or Python exits. It
      replaces no earlier file, but takes another name and says so on standard error.
    - A forked child cannot use it, and leaves the file alone.
    """

    def __init__(self, path: PathLike, type: MessageType, **options: Unpack[WriteOptions]) -> None:
        self._schema = type if isinstance(type, _native.Schema) else schema_of(type)
        self._type_name = self._schema.type_name()
        self._threads = options.get("threads", 0)
        self._writer: _native.Writer | None = _native.Writer(
            os.fsencode(path), self._schema, _checked(options)
        )
        if util := sys.modules.get("multiprocessing.util"):
            _finish_when_worker_ends(self)
            # A worker forgets the finalizers that were made while it imported the program.
            util.register_after_fork(self, _finish_when_worker_ends)

    def write(self, record: Any) -> None:
        """Adds a message, or the bytes of one. A bad one is a ValueError, and leaves no trace."""
        self._open().write(self._serialize(record))

    def write_all(self, records: Any) -> None:
        """Adds messages or their bytes from any iterable, or the rows of an Arrow table or stream.

        It is faster than `write`, but bad bytes fail the whole file, perhaps in a later call.
        A `Table`, a `Scan` or a `Result` of the writer's type is copied exactly as it is stored.
        """
        if (stored := StoredRecords.of(records)) and stored.copy_to(self._open()):
            return
        if hasattr(records, "__arrow_c_stream__"):
            with records if isinstance(records, ArrowInput) else ArrowInput(records) as stream:
                self._open().write_arrow(stream, self._schema, self._threads)
        else:
            self._open().write_all(records, self._serialize)

    def flush(self) -> None:
        """Syncs all records so far to the partial file, for `recover` after a failure or crash."""
        self._open().flush()

    def close(self) -> WriteSummary:
        """Finishes the file, syncs it and gives it its name."""
        writer, self._writer = self._open(), None
        return _summary_of(writer.close())

    def discard(self) -> None:
        """Closes the writer, and throws away all records that are not in a finished file."""
        writer, self._writer = self._open(), None
        writer.discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._writer is None or self._writer.is_inherited():
            return
        if error is None:
            self.close()
            return
        writer, self._writer = self._writer, None
        outcome = writer.abandon()
        if ".partial" in outcome:
            warnings.warn(outcome, RuntimeWarning, stacklevel=2)

    def _open(self) -> _native.Writer:
        if self._writer is None:
            raise ValueError("the writer is closed")
        return self._writer

    def _serialize(self, record: Any) -> bytes:
        descriptor = getattr(record, "DESCRIPTOR", None)
        if descriptor is not None and descriptor.full_name == self._type_name:
            serialized: bytes = record.SerializeToString()
            return serialized
        if isinstance(record, bytes | bytearray | memoryview):
            return bytes(record)
        found = type(record).__name__ if descriptor is None else descriptor.full_name
        raise TypeError(f"the file holds {self._type_name}, not {found}")


def _finish_when_worker_ends(writer: Writer) -> None:
    """A multiprocessing worker leaves by os._exit, which runs none of the usual cleanup."""
    import multiprocessing.util

    def finish(reference: "weakref.ref[Writer]") -> None:
        if (still_open := reference()) is not None and still_open._writer is not None:
            # The worker would wait for its other threads only afterwards, and they may be writing.
            threading._shutdown()  # type: ignore[attr-defined]
            still_open._writer = None

    is_own = writer._writer is not None and not writer._writer.is_inherited()
    if is_own and multiprocessing.parent_process() is not None:
        # After the finalizers of queues and pools, whose priorities go down to -5.
        multiprocessing.util.Finalize(writer, finish, (weakref.ref(writer),), exitpriority=-100)


def _with_type(records: Any) -> tuple[Any, MessageType]:
    if not hasattr(records, "__arrow_c_stream__"):
        rest = iter(records)
        first = next(rest, None)
        if not hasattr(first, "DESCRIPTOR"):
            raise TypeError("unless the first record is a message, give its class as type=")
        return chain([first], rest), type(first)
    # A DuckDB relation has a length too, but would run its query again.
    is_table = isinstance(records, Sized) and not hasattr(records, "fetchall")
    source = ArrowInput(records)
    with source as stream:
        schema = _native.Schema.from_arrow(stream, is_table)
    return records if is_table else source, schema


def write(
    path: PathLike, records: Any, type: MessageType = None, **options: Unpack[WriteOptions]
) -> WriteSummary:
    """Writes messages, their bytes, or any Arrow table or stream to a new file.

    `type` is their message class. By default it is that of the first message, or is derived from
    the Arrow schema. What it cannot hold is a ValueError that names the column. A `Table`, a
    `Scan` or a `Result` keeps its own type, its exact records and the privacy of its files.

    After a failure, the records that an iterator or a stream has given are kept as by a `Writer`.
    `overwrite=True` lets it replace what is no .pin file, or replace records by none.
    """
    # What a list or a table holds is not lost if this fails.
    stored = StoredRecords.of(records)
    options.setdefault("keep_unfinished", not (stored or isinstance(records, Sized)))
    if stored:
        sources = [*_names_of(options.get("made_from", ())), *stored.files()]
        options["made_from"] = [os.fsdecode(source) for source in sources]
        records, type = stored, type or stored.schema()
    if type is None:
        records, type = _with_type(records)
    with Writer(path, type, **options) as writer:
        writer.write_all(records)
        return writer.close()


def _names_of(inputs: PathLike | Iterable[PathLike]) -> list[bytes]:
    names = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fsencode(name) for name in names]


def shred(
    inputs: PathLike | Iterable[PathLike],
    path: PathLike,
    type: MessageType = None,
    *,
    framing: str | None = None,
    **options: Unpack[WriteOptions],
) -> WriteSummary:
    """Does what `pinstripe shred` does, where `framing` is its `--from`. JSON needs no `type`."""
    schema = None if type is None else schema_of(type)
    done = _native.shred(_names_of(inputs), os.fsencode(path), schema, framing, _checked(options))
    return _summary_of(done)


def merge(
    inputs: PathLike | Iterable[PathLike],
    path: PathLike,
    type: MessageType = None,
    **options: Unpack[WriteOptions],
) -> WriteSummary:
    """Does what `pinstripe merge` does: makes one file of many, under `type` if it is given."""
    schema = None if type is None else schema_of(type)
    return _summary_of(
        _native.merge(_names_of(inputs), os.fsencode(path), schema, _checked(options))
    )
