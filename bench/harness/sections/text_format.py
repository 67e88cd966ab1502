"""The reference workload in protobuf's text format, a record a line, in and out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..checks import require, same_bytes
from ..datasets import REQUESTS
from ..engines.lineup import Lineup
from ..figures import Figure
from ..table import Baseline, Row
from ..workspace import run

SAMPLE = replace(REQUESTS, full_count=50_000)


def rows(engines: Lineup) -> Iterator[Row]:
    pinstripe, libprotobuf = engines.pinstripe, engines.libprotobuf

    def shred() -> Figure:
        text = str(libprotobuf.text_file(SAMPLE))
        return engines.workspace.time_writing(
            lambda to: run(*pinstripe.shred_command(SAMPLE, to, "--from", "text", source=text)),
            partial(pinstripe.require_round_trip, SAMPLE),
        )

    def check(output: Path) -> None:
        expected = libprotobuf.text_file(SAMPLE)
        require(same_bytes(output, expected), "the text differs from libprotobuf's")

    cat = partial(pinstripe.cat, SAMPLE, "--to", "text", check=check)
    for name, ours, work in (("shred", shred, "from_text"), ("cat", cat, "to_text")):
        peer = Baseline("libprotobuf", partial(libprotobuf.convert, work, SAMPLE), 1)
        yield Row(f"{name}.text_format", ours, [peer])
