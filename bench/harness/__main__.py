"""Measures Pinstripe beside its peers, and prints a Markdown table."""

import argparse
import os
import pkgutil
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from . import sections
from .checks import WrongResultError
from .datasets import MissingDataError
from .engines.lineup import Lineup
from .table import HEADING, Row, line, measure_lines
from .workspace import ROOT, Workspace, run


def find_sections() -> dict[str, Callable[[Lineup], Iterator[Row]]]:
    """A module of sections/ has `rows`, for a section of its own name, or else `SECTIONS`."""
    found = {}
    for entry in pkgutil.iter_modules(sections.__path__):
        module = import_module(f"{sections.__name__}.{entry.name}")
        if hasattr(module, "rows"):
            found[entry.name] = module.rows
        found.update(getattr(module, "SECTIONS", {}))
    return found


SECTIONS = find_sections()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    add = parser.add_argument
    add(
        "rows", nargs="*", default=["*"], help=f"a row, a glob, or a section: {', '.join(SECTIONS)}"
    )
    add("--list", action="store_true", help="name the rows, and measure nothing")
    add("--alone", action="store_true", help="measure no peer")
    add("--peer", default="", metavar="TEXT", help="only the peers whose label has this in it")
    add("--runs", type=int, default=5, help="runs behind each median (default: 5)")
    add("--threads", type=int, default=2, help="threads and cores for every engine (default: 2)")
    add("--scale", type=float, default=1, help="multiplies the generated record counts")
    add("--data", type=Path, default=ROOT / "build/bench-data", help="where inputs are kept")
    add("--programs", type=Path, default=ROOT / "build/release", help="the build to measure")
    return parser.parse_intermixed_args()


def chosen_rows(engines: Lineup, patterns: list[str]) -> list[Row]:
    rows = [(section, row) for section, make_rows in SECTIONS.items() for row in make_rows(engines)]

    def matches(pattern: str) -> set[str]:
        if pattern == "*" or pattern in SECTIONS:
            names = {r.name for title, r in rows if pattern in ("*", title) and not r.is_detail}
        else:
            names = {row.name for _, row in rows if fnmatch(row.name, pattern)}
        return names or sys.exit(f"no section or row is called {pattern}; --list names them")

    names = set().union(*map(matches, patterns))
    return [row for _, row in rows if row.name in names]


def describe_run(workspace: Workspace) -> str:
    processor = run("lscpu").partition("Model name:")[2].partition("\n")[0].strip()
    packages = ("chdb-core", "duckdb", "ptars", "pyarrow", "vortex-data")
    peers = ", ".join(f"{package} {version(package)}" for package in packages)
    return (
        f"{workspace.threads} threads on {processor} ({platform.machine()}),"
        f" scale {workspace.scale:g}, median of {workspace.runs} runs unless n is given.\n"
        f"{peers}, {run('protoc', '--version').strip()}.\n"
    )


def print_row(row: Row, arguments: argparse.Namespace) -> bool:
    """Returns whether the work behind the row was right. A missed target is no failure."""
    baselines = [
        baseline
        for baseline in row.baselines
        if not baseline.is_peer
        or (not arguments.alone and arguments.peer.lower() in baseline.label.lower())
    ]
    try:
        print(*measure_lines(row, baselines, arguments.runs), sep="\n", flush=True)
    except MissingDataError as error:
        print(line(row.name, "skipped", str(error)), flush=True)
    except (WrongResultError, subprocess.CalledProcessError) as error:
        reason = getattr(error, "stderr", "") or str(error)
        print(line(row.name, "FAILED", " ".join(reason.split())), flush=True)
        return False
    return True


def main() -> int:
    arguments = parse_arguments()
    # No engine gets more cores by starting threads of its own.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    data = arguments.data.resolve()
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=data) as scratch:
        workspace = Workspace(
            programs=arguments.programs.resolve(),
            data=data,
            scratch=Path(scratch),
            runs=arguments.runs,
            threads=arguments.threads,
            scale=arguments.scale,
        )
        rows = chosen_rows(Lineup(workspace), arguments.rows)
        if arguments.list:
            print(*(row.name for row in rows), sep="\n")
            return 0
        print(describe_run(workspace), HEADING, sep="\n")
        failures = sum(not print_row(row, arguments) for row in rows)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
