"""Six hard requests, word for word, with the built-in policy."""

from pathlib import Path

from PIL import Image
from support import demands
from support.desk import failed_checks, printed
from support.program import SOLAR_SYSTEM


def values(manifest, label):
    return [(fact["subject"], fact["value"]) for fact in manifest["facts"] if label in fact["label"]]


def test_the_planets_poster_is_a4_with_each_diameter_and_its_source(veduta):
    manifest = veduta.make(demands.PLANETS, "--library", SOLAR_SYSTEM)
    assert manifest["status"] == "passed"
    assert Image.open(manifest["images"][0]["path"]).size == (2480, 3508)
    diameters, text = values(manifest, "Diameter"), printed(manifest)
    assert len(dict(diameters)) == len(diameters) == 8
    for planet, diameter in diameters:
        page = f"{planet.lower()}.md"
        assert f"Diameter: {diameter}" in (SOLAR_SYSTEM / page).read_text()
        assert page in text


def test_the_revenue_slide_has_only_the_given_figures_and_searches_nothing(veduta, nowhere):
    manifest = veduta.make(demands.REVENUE)
    assert values(manifest, "Revenue") == [("Q1", "4.2"), ("Q2", "3.9"), ("Q3", "−0.6")]
    assert [gap["subject"] for gap in manifest["missing"]] == ["Q4"]
    assert Image.open(manifest["images"][0]["path"]).size == (1920, 1080)
    assert "No data" in printed(manifest)
    assert not nowhere.requests


def test_the_solar_ranking_takes_the_latest_year_and_tells_of_a_conflict(veduta):
    other = {"z.md": "# India\n\n- Installed solar capacity 2024: 102 GW\n"}
    manifest = veduta.make(demands.SOLAR, "--library", demands.solar(veduta.folder, **other))
    assert [name for name, _ in values(manifest, "2024")] == ["China", "India", "Japan", "Germany", "Brazil"]
    assert "disagree" in manifest["message"] and "102 GW" in manifest["message"]


def test_one_of_maras_six_panels_is_redone_alone(veduta, serve):
    painter = demands.relay(veduta, serve)
    Image.new("RGB", (64, 64), "yellow").save(veduta.folder / "mara.png")
    first = veduta.make(demands.MARA, "-i", "mara.png", "--size", "128x128")
    second = veduta.json("revise", "last", "Redo panel 5 only.", "--json")
    old, new = ([Path(image["path"]).read_bytes() for image in run["images"]] for run in (first, second))
    assert [a == b for a, b in zip(old, new, strict=True)] == [True] * 4 + [False, True]
    assert all("mara.png" in order.prompt and order.images for order in painter.orders)
    assert failed_checks(second) == []
