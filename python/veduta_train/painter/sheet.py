"""A grid of samples: each row's references, its target, and what each model painted."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from veduta_train.painter.samples import Sample
from veduta_train.pictures import open_picture

CELL_INCHES = 1.0


def draw_sheet(path: Path, rows: Sequence[tuple[Sample, str]], folders: dict[str, Path]) -> None:
    """Each row is a sample and the name of its picture in every model's folder."""
    most = max(len(sample.references) for sample, _ in rows)
    titles = [*(f"reference {number}" for number in range(1, most + 1)), "target", *folders]
    figure = Figure(
        figsize=(CELL_INCHES * len(titles) + 2, CELL_INCHES * len(rows) + 0.3), layout="constrained"
    )
    grid = figure.subplots(len(rows), len(titles), squeeze=False)
    for cells, (sample, name) in zip(grid, rows, strict=True):
        references = [*sample.references, *[None] * (most - len(sample.references))]
        for cell, file in zip(
            cells, [*references, sample.target, *(folder / name for folder in folders.values())], strict=True
        ):
            cell.set(xticks=[], yticks=[], frame_on=file is not None)
            if file:
                cell.imshow(open_picture(file))
        words = "Swapped references. " * name.startswith("swapped") + sample.instruction.splitlines()[0]
        label = textwrap.fill(words, 26, max_lines=5)
        cells[0].set_ylabel(label, rotation=0, ha="right", va="center", fontsize=8, parse_math=False)
    for cell, title in zip(grid[0], titles, strict=True):
        cell.set_title(title, fontsize=9)
    figure.savefig(path, dpi=100)
