from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veduta_train.files import Json

# Each line's label, part of the variance, and style.
SPLIT = [("Σ_τ, the environment's", "environment", "C3-"), ("Σ_a, the signal", "actions", "C0--")]
REMEDIES = [("own seeds", "environment", "C3-"), ("shared seeds", "environment_shared", "C2-")]
ROWS = ["at the plan, with 95% intervals", "at a reflection", "at a reflection: Σ_τ / Σ_a"]


def draw_split(axes: Axes, cells: list[Json], term: str) -> None:
    for label, part, style in SPLIT:
        points = [
            (cell["noise"], found["mean"], found["margin"] or 0)
            for cell in cells
            if (found := cell[term][part])
        ]
        noise, means, margins = ([point[at] for point in points] for at in range(3))
        axes.errorbar(noise, means, margins, fmt=style, marker="o", markersize=3, capsize=2, label=label)


def draw_ratios(axes: Axes, cells: list[Json]) -> None:
    signals = [(cell, found["mean"]) for cell in cells if (found := cell["reflect"]["actions"])]
    for label, part, style in REMEDIES:
        ratios = {
            cell["noise"]: cell["reflect"][part]["mean"] / signal for cell, signal in signals if signal > 0
        }
        axes.plot(list(ratios), list(ratios.values()), style, marker="o", markersize=3, label=label)


def draw_variance(path: Path, cells: list[Json]) -> None:
    sizes = sorted({cell["pictures"] for cell in cells})
    figure = Figure(figsize=(max(8, 3.6 * len(sizes)), 8.4), layout="constrained")
    figure.suptitle(
        "Variance of the policy gradient in the simulator: a study of the mechanism, not a replication"
    )
    # The plan's variances are many times the reflection's, so each has a scale of its own.
    grid = figure.subplots(len(ROWS), len(sizes), sharex=True, sharey="row", squeeze=False)
    for (plan, reflection, ratios), size in zip(grid.T, sizes, strict=True):
        own = [cell for cell in cells if cell["pictures"] == size]
        draw_split(plan, own, "plan")
        draw_split(reflection, own, "reflect")
        draw_ratios(ratios, own)
        plan.set_title(f"Pictures in the set: {size}")
        ratios.set_xlabel("noise, as a multiple of the default")
    for axes, label in zip(grid[:, 0], ROWS, strict=True):
        axes.set_ylabel(label)
        axes.legend(frameon=False, fontsize="small")
    figure.savefig(path, dpi=100)
