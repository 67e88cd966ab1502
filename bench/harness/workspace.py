"""One run's settings, its folders, and its rule for repeating a measurement."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .figures import Figure, files_of, median, seconds_of

ROOT = Path(__file__).resolve().parents[2]

# A slow measurement is not repeated once it has taken this long in all.
PATIENCE_SECONDS = 10.0


def run(*command: object, output: Path | None = None) -> str:
    """Runs a program. Its standard output goes to `output`, or else is returned."""
    arguments = [str(argument) for argument in command]
    if output is None:
        return subprocess.check_output(arguments, stderr=subprocess.PIPE, text=True)
    with output.open("wb") as file:
        subprocess.run(arguments, stdout=file, stderr=subprocess.PIPE, text=True, check=True)
    return ""


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Workspace:
    programs: Path
    data: Path  # Inputs and the peers' files, kept between runs.
    scratch: Path  # Gone after the run. All that Pinstripe writes is here, so none of it is stale.
    runs: int
    threads: int
    scale: float
    _warm: set[Path] = field(default_factory=set)

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file or folder of the data folder, warm. `make` writes it if it is not there yet."""
        path = self.data / name
        if not path.exists():
            partial = self.scratch / f"partial-{name}"
            make(partial)
            partial.rename(path)
        if path not in self._warm:
            run("cat", *files_of(path), output=Path(os.devnull))
            self._warm.add(path)
        return path

    def repeat(
        self, sample: Callable[[], float], patience_seconds: float = PATIENCE_SECONDS
    ) -> Figure:
        deadline = time.monotonic() + patience_seconds
        samples = [sample()]
        while len(samples) < self.runs and time.monotonic() < deadline:
            samples.append(sample())
        return median(samples)

    def time_writing(
        self, write: Callable[[Path], object], check: Callable[[Path], object] = lambda _: None
    ) -> Figure:
        """Times the writing of a new file or folder, and gives the last one to `check`."""
        output = self.scratch / "output"

        def sample() -> float:
            remove(output)
            os.sync()  # Or this run would pay for writing back what an earlier one left.
            return seconds_of(lambda: write(output))

        figure = self.repeat(sample)
        check(output)
        remove(output)
        return figure
