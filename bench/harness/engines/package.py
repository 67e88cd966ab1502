"""Pinstripe's Python package, from the build that is measured."""

import importlib
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..checks import Answer
from ..figures import Figure, seconds_of
from ..workspace import Workspace


def import_package(workspace: Workspace) -> Any:
    folder = str(workspace.programs / "python")
    if folder not in sys.path:
        sys.path.insert(0, folder)
        os.environ["PYTHONPATH"] = folder  # For Spark's workers.
    return importlib.import_module("pinstripe")


def _leaves(row: Sequence[object]) -> list[str]:
    """Spark's rows nest, where the stored answers do not."""
    return [
        leaf for cell in row for leaf in (_leaves(cell) if isinstance(cell, tuple) else [str(cell)])
    ]


def time_rows(
    workspace: Workspace, fetch: Callable[[], Iterable[Sequence[object]]]
) -> tuple[Figure, Answer]:
    """The first run, which gives the answer, is not timed."""
    answer = [_leaves(row) for row in fetch()]
    return workspace.repeat(lambda: seconds_of(fetch)), answer


def time_arrow(workspace: Workspace, fetch: Callable[[], Any]) -> tuple[Figure, Answer]:
    """The answer is the number of rows, and of the elements in the last column's lists."""
    table = fetch()
    elements = sum(len(chunk.flatten()) for chunk in table.columns[-1].chunks)
    return workspace.repeat(lambda: seconds_of(fetch)), [[str(len(table)), str(elements)]]
