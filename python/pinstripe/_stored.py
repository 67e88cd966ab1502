"""Writing Pinstripe's own tables, scans and results, which a detour through Arrow would change."""

from typing import Any

from . import _native
from ._query import Result
from ._table import Scan, Table


class StoredRecords:
    """The records of a `Table`, a `Scan` or a `Result`, as they are stored."""

    def __init__(self, source: Table | Scan | Result) -> None:
        self._rows = source.scan() if isinstance(source, Table) else source
        self._source = self._rows
        self._options: dict[str, Any] = dict(self._rows._options)
        options = self._options
        if isinstance(self._rows, Scan) and not options["columns"] and not options["where"]:
            # A query also has the keys of folders. Its WHERE would prune lists, as no scan does.
            limit = "" if options["limit"] is None else f" LIMIT {options['limit']:d}"
            options |= {"parameters": {}, "tables": {"t": self._rows._pattern}}
            self._source = Result(f"SELECT * FROM t{limit}", options)

    @staticmethod
    def of(records: Any) -> "StoredRecords | None":
        if isinstance(records, Table | Scan | Result):
            return StoredRecords(records)
        return records if isinstance(records, StoredRecords) else None

    def files(self) -> list[bytes]:
        files: list[bytes] = self._options["stores"].files()
        return files

    def schema(self) -> _native.Schema | None:
        """None for some columns of a declared type, under which the others would read as zero."""
        if isinstance(self._source, Result):
            return self._source._query.schema()
        schema = _native.Reader(self._source._pattern, {**self._options, "columns": None}).schema()
        return None if self._options["columns"] and not schema.inferred() else schema

    def copy_to(self, writer: _native.Writer) -> bool:
        """False if the writer's type is unrelated, and has to be filled by name, through Arrow."""
        if isinstance(self._source, Result):
            return writer.copy_result(self._source._sql, self._options)
        return writer.copy_scan(self._source._pattern, self._options)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.__arrow_c_stream__()
