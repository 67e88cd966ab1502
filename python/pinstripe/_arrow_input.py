"""Gets Arrow streams from the tables and readers that a program gives to be written."""

import re
import sys
from collections.abc import Iterator
from typing import Any


class OpenStream:
    """An Arrow stream that can be asked for only once, and has been."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


class ArrowInput(OpenStream):
    """The stream of a table or a reader. Read it in a `with` block, so that Ctrl-C stays one."""

    def __init__(self, records: Any) -> None:
        self._interruptions: list[BaseException] = []
        pyarrow = sys.modules.get("pyarrow")
        if pyarrow is not None and isinstance(records, pyarrow.RecordBatchReader):
            batches = _checked_batches(records, self._interruptions)
            records = pyarrow.RecordBatchReader.from_batches(records.schema, batches)
        # Arrow would keep a pandas index of evenly spaced numbers only as metadata.
        if hasattr(type(records), "reset_index") and any(records.index.names):
            records = records.reset_index()
        super().__init__(records.__arrow_c_stream__())

    def __enter__(self) -> object:
        return self._capsule

    def __exit__(self, *_: object) -> None:
        # Arrow's C interface has turned it into a mere failure of the stream.
        if self._interruptions:
            raise self._interruptions.pop() from None


def _checked_batches(reader: Any, interruptions: list[BaseException]) -> Iterator[Any]:
    """A reader does not hold its batches to its schema, and once exported they have no types."""
    schema = reader.schema
    try:
        for number, batch in enumerate(reader, 1):
            if not batch.schema.equals(schema) and _columns_of(batch.schema) != _columns_of(schema):
                raise ValueError(
                    f"batch {number} has the columns {_columns_of(batch.schema)}, but the schema "
                    f"of its stream has {_columns_of(schema)}; cast the batch"
                )
            yield batch
    except (KeyboardInterrupt, SystemExit) as interruption:
        interruptions.append(interruption)
        raise


def _columns_of(schema: Any) -> str:
    """Leaves out what makes no difference to the values: NOT NULL, and the names of items."""
    text = ", ".join(f"{field.name}: {field.type}" for field in schema)
    return "(" + re.sub(r" not null| \('\w+'\)|(?<=list<)\w+: ", "", text) + ")"
