"""Means with 95% intervals, by the normal approximation."""

import statistics
from collections.abc import Iterable, Sequence

from veduta_train.errors import Stop
from veduta_train.files import Json

# The key of the headline scores in metrics.json, by the split of their tasks.
HEADLINES = {"held_out": "held_out", "train": "validation"}
MOST_UNJUDGED = 0.1


def require_verdicts(missing: Sequence[bool]) -> None:
    """An evaluation is kept for good, so one that an outage spoilt must not be."""
    if sum(missing) > MOST_UNJUDGED * len(missing):
        raise Stop(
            f"{sum(missing)} of {len(missing)} evaluated tasks got no score; "
            "check the judge and the sources, and run this again"
        )


def estimate(values: Iterable[float | None]) -> Json | None:
    present = [value for value in values if value is not None]
    if not present:
        return None
    margin = 1.96 * statistics.stdev(present) / len(present) ** 0.5 if len(present) > 1 else None
    return {"mean": statistics.fmean(present), "margin": margin, "count": len(present)}


def paired(ours: Sequence[float | None], theirs: Sequence[float | None]) -> Json | None:
    """The gain, over the tasks on which both have a score."""
    return estimate(a - b for a, b in zip(ours, theirs, strict=True) if a is not None and b is not None)


def summarise(rows: dict[str, list[Json]], measures: Sequence[str], pairs: Iterable[tuple[str, str]]) -> Json:
    """Each model's measures, and the paired gain of the first of each pair over the second."""

    def column(model: str, measure: str) -> list[float | None]:
        return [row.get(measure) for row in rows[model]]

    return {
        "scores": {model: {name: estimate(column(model, name)) for name in measures} for model in rows},
        "gains": {
            f"{ours} - {theirs}": {
                name: paired(column(ours, name), column(theirs, name)) for name in measures
            }
            for ours, theirs in pairs
        },
    }


def headline(summary: Json, measure: str) -> dict[str, float | None]:
    return {model: (scores[measure] or {}).get("mean") for model, scores in summary["scores"].items()}
