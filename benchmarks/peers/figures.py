"""What a row is given, what it finds, and the table."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bench:
    binary: Path
    folder: Path
    scale: float
    pictures: Path | None

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))


class Wrong(Exception):
    """The work was not done as asked, so what it cost means nothing."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Wrong(fault)


@dataclass(frozen=True)
class Figure:
    work: str
    value: float = 0.0
    unit: str = ""
    # The name and value of what it is compared with.
    beside: tuple[str, float] | None = None
    # The most that the ratio may be, or the value itself where nothing stands beside it.
    target: float | None = None
    fault: str | None = None

    def cells(self) -> list[str]:
        if self.fault:
            return [self.work, f"**No figure:** {self.fault}", "", "", ""]
        judged = self.value / self.beside[1] if self.beside else self.value
        bold = "**" if self.target is not None and judged > self.target else ""
        own = f"{number(self.value)} {self.unit}"
        if not self.beside:
            return [self.work, f"{bold}{own}{bold}", "", "", f"Under {self.target:,g} {self.unit}"]
        other = f"{self.beside[0]}: {number(self.beside[1])} {self.unit}"
        target = "" if self.target is None else f"At most {self.target:g}"
        return [self.work, own, other, f"{bold}{number(judged)}{bold}", target]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def table(figures: list[Figure]) -> str:
    head = ["| Work | Veduta | Beside | Ratio | Target |", "|---|---|---|---|---|"]
    rows = [f"| {' | '.join(figure.cells())} |" for figure in figures]
    return "\n".join([*head, *rows, "", "Figures in bold miss their target."])
