"""Pinstripe: the command as whole processes, and queries through the library."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..checks import Answer, parse_csv, require_same_records
from ..datasets import Dataset
from ..figures import Figure, median, seconds_of, size_of
from ..workspace import Workspace, run


@dataclass(frozen=True)
class Pinstripe:
    workspace: Workspace

    def command(self, *arguments: object, threads: int | None = None) -> list[object]:
        program = self.workspace.programs / "pinstripe"
        return [program, *arguments, "--threads", threads or self.workspace.threads]

    def shred_command(
        self,
        dataset: Dataset,
        output: Path,
        *flags: str,
        source: str | None = None,
        threads: int | None = None,
    ) -> list[object]:
        schema = ["--descriptors", dataset.descriptors(self.workspace), "--type", dataset.message]
        stream = source or dataset.stream(self.workspace)
        return self.command("shred", stream, "-o", output, *schema, *flags, threads=threads)

    def file(self, dataset: Dataset, compression: str = "auto") -> Path:
        path = self.workspace.scratch / f"{dataset.stem(self.workspace)}.{compression}.pin"
        if not path.exists():
            run(*self.shred_command(dataset, path, "--compression", compression))
        return path

    def size(self, dataset: Dataset, compression: str = "auto") -> Figure:
        file = self.file(dataset, compression)
        self.require_round_trip(dataset, file)
        return size_of(file)

    def shred(self, dataset: Dataset, threads: int | None = None) -> Figure:
        self.file(dataset)  # An untimed run first, which also makes the input.
        return self.workspace.time_writing(
            lambda output: run(*self.shred_command(dataset, output, threads=threads)),
            lambda output: self.require_round_trip(dataset, output),
        )

    def cat(self, dataset: Dataset, *flags: str, check: Callable[[Path], object]) -> Figure:
        command = self.command("cat", self.file(dataset), *flags)
        return self.workspace.time_writing(lambda output: run(*command, output=output), check)

    def cat_all(self, dataset: Dataset) -> Figure:
        check = partial(require_same_records, self.workspace, dataset)
        return self.cat(dataset, "--to", "delimited", check=check)

    def verify(self, dataset: Dataset) -> Figure:
        command = self.command("verify", self.file(dataset))
        return self.workspace.repeat(lambda: seconds_of(lambda: run(*command)))

    def recover(self, dataset: Dataset) -> Figure:
        """From a copy of the file that has lost its footer."""
        cut = self.workspace.scratch / "cut.pin"
        cut.write_bytes(self.file(dataset).read_bytes()[:-1])
        figure = self.workspace.time_writing(
            lambda output: run(*self.command("recover", cut, "-o", output)),
            lambda output: self.require_round_trip(dataset, output),
        )
        cut.unlink()
        return figure

    def write_each(self, requests: Dataset) -> Figure:
        output = self.workspace.scratch / "library.pin"
        figure = self._time_library("write", requests, output)
        self.require_round_trip(requests, output)
        output.unlink()
        return figure

    def read_each(self, requests: Dataset) -> Figure:
        return self._time_library("read", requests, self.file(requests))

    def _time_library(self, work: str, requests: Dataset, file: Path) -> Figure:
        workspace = self.workspace
        timer, stream = workspace.programs / "time_library", requests.stream(workspace)
        return workspace.repeat(lambda: float(run(timer, work, stream, file, workspace.threads)))

    def query(self, dataset: Dataset, sql: str) -> tuple[Figure, Answer]:
        return self.query_file(self.file(dataset), sql)

    def query_file(self, file: Path, sql: str) -> tuple[Figure, Answer]:
        workspace = self.workspace
        timer = workspace.programs / "time_query"
        printed = run(timer, file, sql, workspace.threads, workspace.runs)
        seconds, _header, *answer = parse_csv(printed)
        return median([float(sample) for sample in seconds]), answer

    def require_round_trip(self, dataset: Dataset, file: Path) -> None:
        records = self.workspace.scratch / "round-trip.pb"
        run(*self.command("cat", file, "--to", "delimited"), output=records)
        require_same_records(self.workspace, dataset, records)
        records.unlink()
