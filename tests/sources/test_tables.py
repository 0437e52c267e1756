"""One table of lakes, as people and programs save it. Ranking it shows that the numbers were understood."""

import json

import pytest
from support.research import SMALL, sheet, shown, write

RANK = "Rank the lakes by area, with depth"
RANKED = {"Orma": ["1250.5", "84"], "Brienne": ["312.25", "1210"], "Zürsee": ["48.75", "37"]}
ROWS = "Brienne,312.25,1210\nZürsee,48.75,37\nOrma,1250.5,84\n"
CSV = "Name,Area (km2),Depth (m)\n" + ROWS
TSV = CSV.replace(",", "\t")
OBJECTS = [
    {"name": "Brienne", "area": 312.25, "depth": 1210},
    {"name": "Zürsee", "area": 48.75, "depth": 37},
    {"name": "Orma", "area": 1250.5, "depth": 84},
]
HTML_ROWS = "".join(f"<tr><td>{row.replace(',', '<td>')}" for row in ROWS.split())
SAVED = {
    "excel utf-8.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows-1252.csv": CSV.encode("cp1252"),
    "old mac line ends.csv": CSV.replace("\n", "\r"),
    "upper-case extension.CSV": CSV,
    "sep line.csv": "sep=;\n" + CSV.replace(",", ";"),
    "title rows.csv": "Lakes of Velm,,\nExported 2024-01-31,,\n,,\n" + CSV + ",,\nSource: the survey,,\n",
    "index column.csv": "\n".join(f"{n or ''},{row}" for n, row in enumerate(CSV.splitlines())),
    "units under the header.csv": "Name,Area,Depth\n,km2,m\n" + ROWS,
    "header of two rows.csv": "Name,Size,\n,Area (km2),Depth (m)\n" + ROWS,
    "total row.csv": CSV + "Total,1611.5,1331\n",
    "subjects across.csv": ",Brienne,Zürsee,Orma\nArea (km2),312.25,48.75,1250.5\nDepth (m),1210,37,84\n",
    "padded with nul.csv": CSV.replace("Orma", "Orma\0\0"),
    "tabs.tsv": TSV,
    "excel unicode text.txt": TSV.encode("utf-16"),
    "list.json": json.dumps(OBJECTS),
    "powershell.json": json.dumps(OBJECTS, ensure_ascii=False).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 2, "data": OBJECTS}),
    "keyed by name.json": json.dumps({o["name"]: {"area": o["area"], "depth": o["depth"]} for o in OBJECTS}),
    "python nan.json": json.dumps([o | {"flow": float("nan")} for o in OBJECTS]),
    "pandas columns.json": json.dumps({key: dict(enumerate(o[key] for o in OBJECTS)) for key in OBJECTS[0]}),
    "lines.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "table.html": f"<table><tr><th colspan=3>Lakes<tr><th>Name<th>Area (km<sup>2</sup>)<th>Depth{HTML_ROWS}",
    "header of two rows.html": (
        f"<table><tr><th rowspan=2>Name<th colspan=2>Size<tr><th>Area<th>Depth{HTML_ROWS}</table>"
    ),
    "table.md": "# Lakes\n\n" + CSV.replace(",", " | ").replace("\n", "\n---|--:|--:\n", 1),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_ranking_however_it_was_saved(veduta, library, name):
    write(library / f"lakes.{name.rsplit('.')[-1]}", SAVED[name])
    assert list(sheet(veduta, library, RANK).items()) == list(RANKED.items())


@pytest.mark.parametrize(
    "areas",
    [
        ["1.250,5", "312,25", "48,75"],
        ["1 250,5", "312,25", "48,75"],
        ["1.250", "312,25", "48"],
        ["1,250", "312.25", "48"],
        ["1'250.5", "312.25", "48.75"],
        ["1.2505E+03", "3.1225E+02", "4.875E+01"],
        ["１２５０．５", "312.25", "48.75"],
    ],
    ids=lambda areas: areas[0],
)
def test_numbers_are_ranked_by_value_and_shown_as_written(veduta, library, areas):
    write(library / "lakes.csv", "Name;Area\nBrienne;{1}\nZürsee;{2}\nOrma;{0}\n".format(*areas))
    assert list(sheet(veduta, library, "Rank the lakes by area").values()) == [[area] for area in areas]


def test_a_row_of_units_gives_its_units_to_the_columns(veduta, library):
    write(library / "lakes.csv", SAVED["units under the header.csv"])
    facts = veduta.make(RANK, "--library", library, *SMALL)["facts"]
    assert [fact["label"] for fact in facts[:2]] == ["Area (km2)", "Depth (m)"]


@pytest.mark.parametrize("cell", ["", "N/A", "#DIV/0!", "—"])
def test_a_cell_with_no_value_is_reported_missing(veduta, library, cell):
    write(library / "lakes.csv", CSV.replace("84", cell))
    manifest = veduta.make(RANK, "--library", library, *SMALL)
    assert shown(manifest)["Orma"] == ["1250.5"]
    assert (manifest["status"], [gap["subject"] for gap in manifest["missing"]]) == ("partial", ["Orma"])


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_a_chinese_table_is_read_in_each_encoding_that_excel_saves(veduta, library, encoding):
    table = "湖泊统计表,,\n名称,面积（平方千米）,省份\n太湖,2445,江苏\n青海湖,4583,青海\n洞庭湖,2625,湖南\n"
    write(library / "湖泊.csv", table, encoding)
    values = sheet(veduta, library, "按面积给湖泊排名")
    assert list(values.items()) == [("青海湖", ["4583"]), ("洞庭湖", ["2625"]), ("太湖", ["2445"])]
