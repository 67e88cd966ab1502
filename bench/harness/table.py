"""Rows of comparisons, and their lines in a Markdown table."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .figures import Figure

Measure = Callable[[], Figure]


@dataclass(frozen=True)
class Baseline:
    label: str
    measure: Measure
    target: float | None = None  # The least that this figure over Pinstripe's should be.
    is_peer: bool = True  # Or else a fixed limit, or another of Pinstripe's own figures.
    remark: Callable[[], str] = str  # Follows the others.


@dataclass(frozen=True)
class Row:
    name: str
    measure: Measure
    baselines: Sequence[Baseline]
    is_detail: bool = False  # Another row sums it up, so it is shown only if it is asked for.


def line(*cells: str) -> str:
    widths = (30, 10, 40, 6, 11, 0)
    padded = [*cells, *[""] * (len(widths) - len(cells))]
    return "| " + " | ".join(map(str.ljust, padded, widths)) + " |"


HEADING = "\n".join(
    (line("row", "Pinstripe", "against", "ratio", "target", "others"), "|---" * 6 + "|")
)


def measure_lines(row: Row, baselines: Sequence[Baseline], usual_runs: int) -> list[str]:
    """One line for each target, with the best of the baselines that share it."""

    def show(figure: Figure) -> str:
        if figure.runs is None or figure.runs == usual_runs:
            return str(figure)
        return f"{figure} (n={figure.runs})"

    ours = row.measure()
    by_target: dict[float | None, list[tuple[Figure, str]]] = defaultdict(list)
    for baseline in baselines:
        figure = baseline.measure()
        by_target[baseline.target].append((figure, f"{baseline.label}: {show(figure)}"))

    lines = []
    for target, results in by_target.items():
        (best, against), *others = sorted(results, key=lambda result: result[0].value)
        ratio = best.value / ours.value
        verdict = "" if target is None else f"{target:.3g} {'met' if ratio >= target else 'MISSED'}"
        remarks = [baseline.remark() for baseline in baselines if baseline.target == target]
        rest = "; ".join(filter(None, [*(text for _, text in others), *remarks]))
        lines.append(line(row.name, show(ours), against, f"{ratio:.2f}", verdict, rest))
    return lines or [line(row.name, show(ours))]
