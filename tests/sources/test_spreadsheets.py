"""A workbook's cells read as the sheet shows them."""

import datetime

import pytest
from openpyxl import Workbook
from support.research import ask, sheet, texts

CELLS = [
    (0.1 + 0.2, "General", "0.3"),
    (0.125, "0.0%", "12.5%"),
    (0.07, "0%", "7%"),
    (12.5, '0.0"%"', "12.5%"),
    (12.5, "0.0\\%", "12.5%"),
    (2.5, "0", "3"),
    (1.005, "0.00", "1.01"),
    (3.14159, "0.0#", "3.14"),
    (3.14159, "#.##", "3.14"),
    (501, "00000", "00501"),
    (1234567.891, "#,##0.00", "1,234,567.89"),
    (-1250, '"$"#,##0', "-$1,250"),
    (1250.5, "[$€-407]#,##0.00", "€1,250.50"),
    (1250, "[$CHF]\\ #,##0", "CHF 1,250"),
    (1250, '"HK$"#,##0', "HK$1,250"),
    (1250.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1,250.50"),
    (84, '0" m"', "84 m"),
    (84, "0\\ \\k\\g", "84 kg"),
    (168, '0"元"', "168元"),
    (datetime.date(2019, 3, 25), "mm-dd-yy", "2019-03-25"),
    (datetime.date(2019, 3, 25), 'yyyy"年"m"月"d"日"', "2019-03-25"),
    (datetime.date(2019, 3, 1), "mmm\\ yyyy", "2019-03"),
    (datetime.datetime(2019, 3, 25, 14, 30), "yyyy-mm-dd hh:mm", "2019-03-25 14:30"),
    (datetime.time(2, 1, 39), "h:mm:ss", "02:01:39"),
    (datetime.timedelta(hours=26, minutes=5, seconds=7), "[h]:mm:ss", "26:05:07"),
]


def save(workbook, library, *rows):
    for row in rows:
        workbook.active.append(row)
    workbook.save(library / "lakes.xlsx")


@pytest.mark.parametrize(("value", "number_format", "expected"), CELLS, ids=[cell[1] for cell in CELLS])
def test_a_cell_keeps_what_its_format_means(veduta, library, value, number_format, expected):
    workbook = Workbook()
    # The table does not start at A1, so formats have to be matched to cells by their place.
    for place, content in {"B3": "Name", "C3": "Reading", "B4": "Orma", "C4": value}.items():
        workbook.active[place] = content
    workbook.active["C4"].number_format = number_format
    save(workbook, library)
    found = texts(ask(veduta, "read_page", "--library", library, source="Orma"))
    assert found.split("\n")[-1] == f"Reading: {expected}"


def test_a_merged_title_is_passed_over_and_a_merged_cell_fills_its_rows(veduta, library):
    workbook = Workbook()
    rows = [["湖泊统计表"], ["省份", "名称", "面积"], ["江苏", "太湖", 2445], [None, "洪泽湖", 2069]]
    for row in [*rows, ["湖南", "洞庭湖", 2625]]:
        workbook.active.append(row)
    workbook.active.merge_cells("A1:C1")
    workbook.active.merge_cells("A3:A4")
    save(workbook, library)
    values = sheet(veduta, library, "对比太湖和洪泽湖的省份和面积")
    assert values == {"太湖": ["江苏", "2445"], "洪泽湖": ["江苏", "2069"]}


def test_every_visible_sheet_is_read_and_no_hidden_one(veduta, library):
    workbook = Workbook()
    for name, state in [("Orma", "visible"), ("Brienne", "hidden")]:
        page = workbook.create_sheet(f"About {name}")
        page.append(["Name", "Depth"])
        page.append([name, 84])
        page.sheet_state = state
    save(workbook, library)
    found = texts(ask(veduta, "search_text", "--library", library, queries=["Orma depth", "Brienne depth"]))
    assert "Orma" in found
    assert "Brienne" not in found
