"""Arrow input that contradicts itself is an error, never a crash or a wrong record."""

import struct

import pinstripe
import pyarrow as pa
import pytest


class Unchecked:
    """Exports batches under any schema, as a producer that is not pyarrow may."""

    def __init__(self, schema, batches):
        self._reader = pa.RecordBatchReader.from_batches(schema, batches)

    def __arrow_c_stream__(self, requested_schema=None):
        return self._reader.__arrow_c_stream__()


def write_column(folder, declared_type, array):
    batch = pa.RecordBatch.from_arrays([array], ["c"])
    pinstripe.write(folder / "t.pin", Unchecked(pa.schema({"c": declared_type}), [batch]))


# No two of these are laid out alike.
ARRAYS = [
    pa.array([1, 2, None]),
    pa.array(["a", "bb", None]),
    pa.array([[1], [2, 3], None]),
    pa.array([["a"], [], None]),
    pa.array([{"x": 1}, None]),
    pa.array([{"x": 1, "y": 2}]),
    pa.array(["a", "b"]).dictionary_encode(),
    pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64())),
    pa.nulls(2),
]


@pytest.mark.parametrize("declared", ARRAYS, ids=lambda array: str(array.type))
def test_a_batch_of_another_layout_is_refused(tmp_path, declared):
    for array in ARRAYS:
        if array is declared:
            write_column(tmp_path, declared.type, array)
            continue
        with pytest.raises(ValueError, match="does not fit the schema of its stream, in column c"):
            write_column(tmp_path, declared.type, array)


def test_a_batch_with_other_columns_is_refused(tmp_path):
    schema = pa.schema({"a": pa.int64(), "b": pa.int64()})
    for columns in ({"a": [1]}, {"a": [1], "b": [2], "c": [3]}):
        with pytest.raises(ValueError, match="members instead of 2"):
            pinstripe.write(tmp_path / "t.pin", Unchecked(schema, [pa.record_batch(columns)]))
    # These differ only in what the C interface does not tell.
    for columns in ({"a": [1], "b": [2.5]}, {"b": [1], "a": [2]}):
        reader = pa.RecordBatchReader.from_batches(schema, [pa.record_batch(columns)])
        with pytest.raises(ValueError, match="batch 1 has the columns"):
            pinstripe.write(tmp_path / "t.pin", reader)
    stricter = pa.schema([field.with_nullable(False) for field in schema])
    batch = pa.RecordBatch.from_pylist([{"a": 1, "b": 2}], stricter)
    reader = pa.RecordBatchReader.from_batches(schema, [batch])
    assert pinstripe.write(tmp_path / "t.pin", reader).records == 1


@pytest.mark.parametrize(
    ("array", "buffer", "place", "number", "fault"),
    [
        (lambda: pa.array(["ab", "c", "d"]), 1, 1, 1 << 30, "out of order"),
        (lambda: pa.array(["ab", "c", "d"]), 1, 0, -5, "negative"),
        (lambda: pa.array([[1], [2]]), 1, 2, 1 << 30, "too few values"),
        (lambda: pa.array(["a", "b"]).dictionary_encode(), 1, 1, 2, "outside its dictionary"),
        (lambda: pa.array(["a", "b"]).dictionary_encode(), 1, 0, -1, "outside its dictionary"),
        (lambda: pa.array(["long enough to lie apart"], pa.string_view()), 1, 2, 7, "a view"),
        (lambda: pa.array(["long enough to lie apart"], pa.string_view()), 1, 3, 1 << 30, "a view"),
        (lambda: pa.array([[1], [2]], pa.list_view(pa.int8())), 2, 1, 9, "too few values"),
    ],
)
def test_a_number_that_leads_nowhere_is_refused(tmp_path, array, buffer, place, number, fault):
    values = array()
    table = pa.table({"c": values})
    struct.pack_into("=i", values.buffers()[buffer], 4 * place, number)
    with pytest.raises(ValueError, match=f"in column c: .*{fault}"):
        pinstripe.write(tmp_path / "t.pin", table)
