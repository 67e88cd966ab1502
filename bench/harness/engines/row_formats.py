"""The peers that keep records as rows: libprotobuf and the zstd command."""

from dataclasses import dataclass
from pathlib import Path

from ..datasets import Dataset, Generated
from ..figures import Figure, size_of
from ..workspace import Workspace, run


@dataclass(frozen=True)
class Libprotobuf:
    """Its timers are compiled for the reference workload's message."""

    workspace: Workspace

    def parse(self, requests: Generated) -> Figure:
        timer, stream = self.workspace.programs / "time_parse", requests.stream(self.workspace)
        return self.workspace.repeat(lambda: float(run(timer, stream)))

    def _convert(self, work: str, source: Path, output: Path) -> float:
        timer = self.workspace.programs / "time_conversion"
        return float(run(timer, work, source, output, self.workspace.threads))

    def _printed(self, requests: Generated, work: str, ending: str) -> Path:
        name, stream = f"{requests.stem(self.workspace)}.{ending}", requests.stream(self.workspace)
        return self.workspace.kept(name, lambda path: self._convert(work, stream, path))

    def json_file(self, requests: Generated) -> Path:
        return self._printed(requests, "to_json", "jsonl")

    def text_file(self, requests: Generated) -> Path:
        return self._printed(requests, "to_text", "txt")

    def convert(self, work: str, requests: Generated) -> Figure:
        """`work` is to_json, to_text or from_text."""
        workspace = self.workspace
        source = self.text_file(requests) if work == "from_text" else requests.stream(workspace)
        output = workspace.scratch / "converted"

        def sample() -> float:
            seconds = self._convert(work, source, output)
            output.unlink()
            return seconds

        return workspace.repeat(sample)


@dataclass(frozen=True)
class Zstd:
    workspace: Workspace

    def _compress(self, dataset: Dataset, output: Path) -> None:
        stream = dataset.stream(self.workspace)
        run("zstd", "-3", f"-T{self.workspace.threads}", "-c", stream, output=output)

    def _file(self, dataset: Dataset) -> Path:
        name = f"{dataset.stem(self.workspace)}.pb.zst"
        return self.workspace.kept(name, lambda path: self._compress(dataset, path))

    def size(self, dataset: Dataset) -> Figure:
        return size_of(self._file(dataset))

    def compress(self, dataset: Dataset) -> Figure:
        dataset.stream(self.workspace)  # Not to be timed.
        return self.workspace.time_writing(lambda path: self._compress(dataset, path))

    def decompress(self, dataset: Dataset) -> Figure:
        file = self._file(dataset)
        return self.workspace.time_writing(lambda path: run("zstd", "-dc", file, output=path))
