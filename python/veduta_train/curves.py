from pathlib import Path

from matplotlib.figure import Figure

from veduta_train.files import Json

# Each panel's title, and the logged values that it shows.
PANELS = {
    "Loss": ["loss", "eval_loss"],
    "Reward": ["reward"],
    "Share of groups or rows": ["flat_share", "invalid_share", "clipped_share"],
}


def draw_curves(path: Path, reports: dict[str, Json]) -> None:
    """A row of panels for each stage."""
    figure = Figure(figsize=(10, 2.6 * len(reports)), layout="constrained")
    rows = figure.subfigures(len(reports), 1, squeeze=False)[:, 0]
    for row, (stage, report) in zip(rows, reports.items(), strict=True):
        logged = {key for point in report["curve"] for key in point}
        # An RL loss is no measure of progress.
        titles = ["Reward", "Share of groups or rows"] if "reward" in logged else ["Loss"]
        for axes, title in zip(row.subplots(1, len(titles), squeeze=False)[0], titles, strict=True):
            for key in (key for key in PANELS[title] if key in logged):
                points = [
                    (point["step"], point[key]) for point in report["curve"] if point.get(key) is not None
                ]
                axes.plot(
                    *zip(*points, strict=True),
                    label=key.replace("_", " "),
                    marker=".",
                    markersize=3,
                    linewidth=1,
                )
            axes.set(
                title=f"{stage}: {title.lower()}",
                xlabel="step",
                yscale="log" if title == "Loss" else "linear",
            )
            axes.legend(frameon=False) if axes.lines else axes.set_axis_off()
    figure.savefig(path, dpi=90)
