"""Reading records back, as messages or as Arrow."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from . import _native
from ._schema import MessageType, PathLike, class_of, schema_of
from ._stores import Stores


class Scan:
    """Columns of a table, for anything that reads Arrow streams.

    Each reading starts anew, on the files that were there when `scan` was called.
    """

    def __init__(self, pattern: bytes, options: Mapping[str, object]) -> None:
        self._pattern = pattern
        self._options = options
        # Made now, so that a wrong column or condition is raised here. It has read no data yet.
        self._unread = [_native.scan_stream(pattern, options)]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._unread:
            return self._unread.pop()
        return _native.scan_stream(self._pattern, self._options)


class Table:
    """The records of a file, a folder or a glob. `pinstripe.open` makes one.

    In each method, `columns` are paths such as "spans.name", where a message brings all that is
    in it. `where` is a SQL condition; the records that it picks come back unpruned.
    """

    def __init__(
        self,
        path: PathLike,
        filesystem: Any,
        storage_options: Mapping[str, Any] | None,
        resources: Mapping[str, int | None],
    ) -> None:
        self._pattern = os.fsencode(path)
        self._store_arguments = (filesystem, storage_options)
        self._resources = resources
        self._schema = self._reader(None, "", None).schema()

    @property
    def type(self) -> MessageType:
        """The class of its records: the generated one, if the program has imported it."""
        return class_of(self._schema)

    @property
    def proto(self) -> str:
        """The type of its records, as the text of a .proto file."""
        return self._schema.proto_text()

    def records(
        self,
        columns: Sequence[str] | None = None,
        where: str | None = None,
        limit: int | None = None,
        *,
        type: MessageType = None,
    ) -> Iterator[Any]:
        """The records as messages, in order. `type` may be an older or newer class for them.

        A value that their class would misread, such as -5 in an unsigned field, is a ValueError.
        """
        reader = self._reader(columns, where, limit)
        type = type or class_of(reader.schema())
        reader.expect(schema_of(type))
        return map(type.FromString, _records_of(reader))

    def serialized(
        self,
        columns: Sequence[str] | None = None,
        where: str | None = None,
        limit: int | None = None,
    ) -> Iterator[bytes]:
        """The records as wire bytes, in order."""
        return _records_of(self._reader(columns, where, limit))

    def scan(
        self,
        columns: Sequence[str] | None = None,
        where: str | None = None,
        limit: int | None = None,
        *,
        microseconds: bool = False,
    ) -> Scan:
        """The records as Arrow, for `pyarrow.table`, `polars.DataFrame` or DuckDB.

        Times are nanoseconds, which reach from 1677 to 2262. `microseconds` reach every year.
        """
        options = self._options(columns, where, limit)
        return Scan(self._pattern, {**options, "microseconds": microseconds})

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan().__arrow_c_stream__()

    def __repr__(self) -> str:
        from ._secrets import Secrets

        path = Secrets().hide(os.fsdecode(self._pattern))
        return f"<pinstripe.Table {path!r} of {self._schema.type_name()}>"

    def _reader(
        self, columns: Sequence[str] | None, where: str | None, limit: int | None
    ) -> _native.Reader:
        return _native.Reader(self._pattern, self._options(columns, where, limit))

    def _options(
        self, columns: Sequence[str] | None, where: str | None, limit: int | None
    ) -> dict[str, object]:
        stores = Stores(*self._store_arguments)
        threads = self._resources["threads"] or stores.threads_for([self._pattern])
        chosen = {"columns": columns, "where": where, "limit": limit}
        return {**self._resources, **chosen, "stores": stores, "threads": threads}


def _records_of(reader: _native.Reader) -> Iterator[bytes]:
    return chain.from_iterable(iter(reader.read_some, []))


def open(
    path: PathLike,
    *,
    filesystem: Any = None,
    storage_options: Mapping[str, Any] | None = None,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Table:
    """Opens a .pin file, a folder of them or a glob. Each reading lists the files anew.

    A URL such as "s3://logs/*.pin" goes through fsspec, with `storage_options`; any path goes
    through `filesystem`, if that is given. `memory_limit` is in bytes.
    """
    return Table(
        path, filesystem, storage_options, {"threads": threads, "memory_limit": memory_limit}
    )


def lossless_scan(path: PathLike, microseconds: bool) -> Scan:
    """A scan with all that its rows need to become the same records again, as arrow.h describes."""
    options = open(path)._options(None, None, None)
    return Scan(os.fsencode(path), {**options, "microseconds": microseconds, "lossless": True})
