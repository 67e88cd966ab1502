"""One question put to several engines, which must all give the same answer."""

import statistics
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ..checks import Answer, require_same_answer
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


def contest_rows(
    prefix: str, contests: dict[str, Contest], each_target: float, mean_target: float | None
) -> Iterator[Row]:
    def geometric_mean(seconds: Callable[[Contest], float]) -> Figure:
        return Figure(statistics.geometric_mean(map(seconds, contests.values())), "seconds")

    def faster_peer(contest: Contest) -> float:
        return min(contest.figure(peer).value for peer in contest.peers)

    for name, contest in contests.items():
        yield contest.row(f"{prefix}.{name}", each_target)
    yield Row(
        f"{prefix}.geometric_mean",
        partial(geometric_mean, lambda contest: contest.figure(PINSTRIPE).value),
        [Baseline("the faster peer of each", partial(geometric_mean, faster_peer), mean_target)],
    )
