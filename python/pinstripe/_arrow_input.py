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


def stream_of(records: Any) -> object:
    """The capsule of an Arrow stream."""
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow is not None and isinstance(records, pyarrow.RecordBatchReader):
        records = pyarrow.RecordBatchReader.from_batches(records.schema, _checked_batches(records))
    # Arrow would keep a pandas index of evenly spaced numbers only as metadata.
    if hasattr(type(records), "reset_index") and any(records.index.names):
        records = records.reset_index()
    return records.__arrow_c_stream__()


def _checked_batches(reader: Any) -> Iterator[Any]:
    """A reader does not hold its batches to its schema, and once exported they have no types."""
    schema = reader.schema
    for number, batch in enumerate(reader, 1):
        if not batch.schema.equals(schema) and _columns_of(batch.schema) != _columns_of(schema):
            raise ValueError(
                f"batch {number} has the columns {_columns_of(batch.schema)}, but the schema of "
                f"its stream has {_columns_of(schema)}; cast the batch"
            )
        yield batch


def _columns_of(schema: Any) -> str:
    """Leaves out what makes no difference to the values: NOT NULL, and the names of items."""
    text = ", ".join(f"{field.name}: {field.type}" for field in schema)
    return "(" + re.sub(r" not null| \('\w+'\)|(?<=list<)\w+: ", "", text) + ")"
