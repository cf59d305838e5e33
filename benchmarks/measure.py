import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


def median_seconds(*works: Callable[[], object], repeats: int = 15) -> list[float]:
    """Warm, and taking turns, so that a busy moment slows all of them alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(repeats + 1):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


@dataclass(frozen=True)
class Result:
    work: str
    ours: str
    baseline: str
    ratio: str
    target: str
    met: bool

    def __str__(self) -> str:
        target = self.target if self.met else f"{self.target}: **missed**"
        cells = (self.work, self.ours, self.baseline, self.ratio, target)
        return f"| {' | '.join(cells)} |"


HEADER = "| Work | Headwater | Baseline | Ratio | Target |\n|---|---|---|---|---|"


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.2f} GB"


Unit = Callable[[float], str]


def at_most(
    times: float, work: str, ours: float, baseline: float, name: str, unit: Unit = duration
) -> Result:
    ratio = ours / baseline
    theirs = f"{name}: {unit(baseline)}"
    return Result(work, unit(ours), theirs, f"{ratio:.2f}", f"≤ {times:g}", ratio <= times)


def within(work: str, ours: float, most: float, unit: Unit) -> Result:
    return Result(work, unit(ours), "", "", f"≤ {unit(most)}", ours <= most)


def faster(times: float, work: str, ours: float, baseline: float, name: str) -> Result:
    ratio = baseline / ours
    theirs = f"{name}: {duration(baseline)}"
    return Result(
        work,
        duration(ours),
        theirs,
        f"{ratio:.1f} faster",
        f"≥ {times:g}",
        ratio >= times,
    )
