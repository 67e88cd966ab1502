"""One question put to several engines, which must all give the same answer."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from ..checks import Answer, WrongResultError, require_same_answer
from ..figures import Figure
from ..table import Baseline, Row

Entry = Callable[[], tuple[Figure, Answer]]
PINSTRIPE = "Pinstripe"


class Contest:
    def __init__(self, ours: Entry, peers: Mapping[str, Entry], stored: Answer | None = None):
        self.peers = list(peers)
        self._entries = {PINSTRIPE: ours, **peers}
        self._figures: dict[str, Figure] = {}
        # Without a stored answer, the first engine's is the one to match.
        self._expected = None if stored is None else ("the stored answer", stored)

    def figure(self, engine: str) -> Figure:
        if engine not in self._figures:
            figure, answer = self._entries[engine]()
            self._expected = self._expected or (engine, answer)
            require_same_answer(engine, answer, *self._expected)
            self._figures[engine] = figure
        return self._figures[engine]

    def row(self, name: str, target: float) -> Row:
        baselines = [Baseline(peer, partial(self.figure, peer), target) for peer in self.peers]
        return Row(name, partial(self.figure, PINSTRIPE), baselines)


def mean_row(
    name: str, contests: Mapping[str, Contest], target: float | None, *, names_losses: bool = False
) -> Row:
    """Their geometric mean, and how many of them Pinstripe loses."""

    def seconds(contest: str, engines: Iterable[str]) -> float:
        try:
            return min(contests[contest].figure(engine).value for engine in engines)
        except WrongResultError as error:
            raise WrongResultError(f"{contest}: {error}") from error

    def ours(contest: str) -> float:
        return seconds(contest, [PINSTRIPE])

    def theirs(contest: str) -> float:
        return seconds(contest, contests[contest].peers)

    def mean(side: Callable[[str], float]) -> Figure:
        return Figure(statistics.geometric_mean(map(side, contests)), "seconds")

    def losses() -> str:
        ratios = sorted((theirs(contest) / ours(contest), contest) for contest in contests)
        lost = [f"{contest} {ratio:.2f}" for ratio, contest in ratios if ratio < 1]
        named = f": {', '.join(lost)}" if lost and names_losses else ""
        return f"slower in {len(lost)} of {len(contests)}{named}"

    peer = Baseline("the faster peer of each", partial(mean, theirs), target, remark=losses)
    return Row(name, partial(mean, ours), [peer])


def summed_up(name: str, contests: Mapping[str, Contest]) -> Iterator[Row]:
    """One row for them all, and a detail for each."""
    for member, contest in contests.items():
        yield replace(contest.row(f"{name}.{member}", 1), is_detail=True)
    yield mean_row(name, contests, 1, names_losses=True)
