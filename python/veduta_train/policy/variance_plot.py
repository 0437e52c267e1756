from pathlib import Path

from matplotlib.figure import Figure

from veduta_train.files import Json

# Each line's label, reward term, part of the variance, and style.
SPLIT = [
    ("reflect: Σ_τ", "reflect", "environment", "C3-"),
    ("reflect: Σ_a", "reflect", "actions", "C3--"),
    ("plan: Σ_τ", "plan", "environment", "C0-"),
    ("plan: Σ_a", "plan", "actions", "C0--"),
]
REMEDIES = [
    ("own seeds", "reflect", "environment", "C3-"),
    ("shared seeds", "reflect", "environment_shared", "C2-"),
]


def draw_variance(path: Path, cells: list[Json]) -> None:
    names = sorted({cell["pictures"] for cell in cells})
    figure = Figure(figsize=(max(8, 3.6 * len(names)), 6.4), layout="constrained")
    figure.suptitle(
        "Variance of the policy gradient in the simulator: a study of the mechanism, not a replication"
    )
    grid = figure.subplots(2, len(names), sharex=True, sharey="row", squeeze=False)
    for (above, below), name in zip(grid.T, names, strict=True):
        own = [cell for cell in cells if cell["pictures"] == name]
        for label, term, part, style in SPLIT:
            points = [
                (cell["noise"], found["mean"], found["margin"] or 0)
                for cell in own
                if (found := cell[term][part])
            ]
            noise, means, margins = ([point[at] for point in points] for at in range(3))
            above.errorbar(noise, means, margins, fmt=style, marker="o", markersize=3, capsize=2, label=label)
        for label, term, part, style in REMEDIES:
            signals = [(cell, cell[term]["actions"]["mean"]) for cell in own if cell[term]["actions"]]
            ratios = {
                cell["noise"]: cell[term][part]["mean"] / signal for cell, signal in signals if signal > 0
            }
            below.plot(list(ratios), list(ratios.values()), style, marker="o", markersize=3, label=label)
        above.set_title(f"Pictures in the set: {name}")
        below.set(xlabel="noise, as a multiple of the default", yscale="symlog")
    for axes, label in zip(
        grid[:, 0], ["variance, with 95% intervals", "reflection: Σ_τ / Σ_a"], strict=True
    ):
        axes.set_ylabel(label)
        axes.legend(frameon=False, fontsize="small")
    figure.savefig(path, dpi=100)
