"""Checking files, and saving what is left of damaged ones."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _native
from ._schema import MessageType, PathLike, schema_of
from ._stores import Stores


class FileReport(NamedTuple):
    """A sound file has no `faults`, and only its report is true.

    `lost` has the first and last number of each run of lost records, counting from 1. With
    `lacks_end`, the file is cut short or was never finished, and any later records are lost too.
    `stray_records` are those of another file that is joined to this one, and are not saved.
    """

    faults: list[str]
    intact_records: int
    lost: list[tuple[int, int]]
    lacks_end: bool
    stray_records: int

    def __bool__(self) -> bool:
        return not self.faults


def _examine(
    path: PathLike, output: bytes | None, type: MessageType, options: Mapping[str, object]
) -> FileReport:
    schema = None if type is None else schema_of(type)
    faults, *rest = _native.verify(os.fsencode(path), output, schema, options)
    return FileReport._make([[os.fsdecode(fault) for fault in faults], *rest])


def verify(
    path: PathLike,
    *,
    filesystem: Any = None,
    storage_options: Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> FileReport:
    """Does what `pinstripe verify` does, for one file. It may be remote, as in `open`."""
    options = {"stores": Stores(filesystem, storage_options), "threads": threads}
    return _examine(path, None, None, options)


def recover(
    path: PathLike,
    output: PathLike,
    type: MessageType = None,
    *,
    overwrite: bool = False,
    threads: int | None = None,
) -> FileReport:
    """Does what `pinstripe recover` does. `type` is for a file that has lost its own schema.

    `overwrite` is as for `write`.
    """
    options = {"stores": Stores(None, None), "overwrite": overwrite, "threads": threads}
    return _examine(path, os.fsencode(output), type, options)
