"""Arrow streams in the types that Spark has: no unsigned integers, and no dictionaries."""

import inspect
from collections.abc import Iterator
from typing import Any

import pyarrow
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from ._arrow_input import OpenStream

_WIDER = {
    pyarrow.uint8(): pyarrow.int16(),
    pyarrow.uint16(): pyarrow.int32(),
    pyarrow.uint32(): pyarrow.int64(),
    pyarrow.uint64(): pyarrow.decimal128(20, 0),
    pyarrow.date64(): pyarrow.date32(),
}


def _for_spark(arrow_type: Any) -> Any:
    types = pyarrow.types
    if types.is_struct(arrow_type):
        return pyarrow.struct([field.with_type(_for_spark(field.type)) for field in arrow_type])
    if types.is_map(arrow_type):
        return pyarrow.map_(_for_spark(arrow_type.key_type), _for_spark(arrow_type.item_type))
    if types.is_list(arrow_type):
        return pyarrow.list_(_for_spark(arrow_type.value_type))
    if types.is_dictionary(arrow_type):
        return arrow_type.value_type
    return _WIDER.get(arrow_type, arrow_type)


def reader_of(stream: object) -> Any:
    return pyarrow.RecordBatchReader.from_stream(OpenStream(stream))


def spark_schema(arrow_schema: Any) -> Any:
    fields = _for_spark(pyarrow.struct(arrow_schema))
    return from_arrow_schema(pyarrow.schema(fields), prefer_timestamp_ntz=True)


def arrow_schema(schema: Any) -> Any:
    """The one in which Spark wants the batches of a Spark schema."""
    # pyspark 4.1 lacks this parameter, and takes UTC by itself.
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    return to_arrow_schema(schema, timezone="UTC") if takes_zone else to_arrow_schema(schema)


def spark_batches(stream: object, schema: Any) -> Iterator[Any]:
    wanted = arrow_schema(schema)
    return (batch.cast(wanted) for batch in reader_of(stream))
