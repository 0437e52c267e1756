"""Changes by hand, corrections, and what an editor needs to show a run."""

import csv
import io
import json
import zipfile

import pytest

LEDGER = b"""Date,Region,Product,Sales
2024-03-01,North,Tea,10
2024-05-01,South,Tea,20
2025-01-10,North,Cocoa,300
2025-02-10,South,Tea,400
2025-02-11,South,Cocoa,500
2025-06-10,West,Tea,60
"""


def document(contents=LEDGER, name="ledger.csv"):
    return [("document", (name, contents))]


class Editor:
    def __init__(self, server, request="total sales by region", contents=LEDGER):
        self.server, self.manifest = server, server.make(request, document(contents), size="900x600")

    def get(self, part, **params):
        return self.server.get(f"/api/runs/{self.manifest['run']}/{part}", params=params).raise_for_status()

    def revise(self, request=None, **order):
        manifest = self.server.make(request, revises=self.manifest["run"], size=None, **order)
        assert manifest["status"] == "passed", manifest["message"]
        self.manifest = manifest

    def adjust(self, **adjustment):
        self.revise(adjust=adjustment)
        assert self.manifest["usage"]["cost"] == 0

    def select(self, **changes):
        self.adjust(selection=self.page["blocks"][0]["selection"] | changes)

    def mark(self, name):
        return next(spot["mark"] for spot in self.get("spots/1").json() if spot.get("name") == name)

    @property
    def page(self):
        return self.get("view").json()["pictures"][0]["page"]

    @property
    def rows(self):
        rows = list(csv.reader(io.StringIO(self.get("files/data-1.csv").content.decode("utf-8-sig"))))
        return [(row[0], float(row[1])) for row in rows[1:]]


@pytest.mark.parametrize(
    ("changes", "rows"),
    [
        (
            {"measures": [{"column": "Sales", "aggregate": "maximum"}]},
            {"South": 500, "North": 300, "West": 60},
        ),
        ({"measures": [{"aggregate": "count"}]}, {"South": 3, "North": 2, "West": 1}),
        ({"groups": [{"column": "Product"}]}, {"Cocoa": 800, "Tea": 490}),
        ({"groups": [{"column": "Date", "step": "year"}]}, {"2024": 30, "2025": 1260}),
        ({"filters": [{"column": "Date", "test": "is", "values": ["2025-02"]}]}, {"South": 900}),
        ({"filters": [{"column": "Sales", "test": "below", "values": [60]}]}, {"South": 20, "North": 10}),
        ({"order": {"by": 1, "descending": False}, "limit": 2}, {"West": 60, "North": 310}),
    ],
)
def test_a_selection_gives_its_rows_and_reads_back(plain, changes, rows):
    editor = Editor(plain)
    editor.select(**changes)
    assert dict(editor.rows) == rows
    editor.select()
    assert dict(editor.rows) == rows


def test_a_filter_value_stays_text(plain):
    editor = Editor(plain)
    editor.select(filters=[{"column": "Region", "test": "contains", "values": ["th"]}])
    assert [name for name, _ in editor.rows] == ["South", "North"]
    filters = [{"column": "Region", "test": "is", "values": ["x' OR 'a' = 'a"]}]
    selection = editor.page["blocks"][0]["selection"] | {"filters": filters}
    refused = plain.make(None, revises=editor.manifest["run"], adjust={"selection": selection})
    assert refused["images"] == [] and "OR" in refused["message"]


def test_changes_by_hand_last_through_words_and_a_refresh(plain):
    editor = Editor(plain)
    assert editor.get("rows", image=1, block=1, mark=editor.mark("South")).json()["count"] == 3
    editor.adjust(title='Our "best" regions')
    editor.adjust(remove=editor.mark("West"))
    editor.adjust(highlight=["North"])
    editor.revise("only 2025")
    assert editor.rows == [("South", 900), ("North", 300)]
    editor.revise(files=document(LEDGER + b"2025-07-01,North,Tea,1\n", "july.csv"), refresh=True)
    assert editor.rows == [("South", 900), ("North", 301)]
    assert (editor.page["title"], editor.page["blocks"][0]["highlight"]) == ('Our "best" regions', ["North"])
    assert len(editor.get("versions").json()) == 6
    assert "1.png" in " ".join(zipfile.ZipFile(io.BytesIO(editor.get("files/all.zip").content)).namelist())


def test_a_long_chain_of_changes_meets_no_cap(plain):
    editor = Editor(plain)
    for number in range(30):
        editor.adjust(title=f"Draft {number}")
    assert editor.page["title"] == "Draft 29"


def test_blocks_are_moved_and_deleted(plain):
    editor = Editor(plain, "A dashboard: total sales; sales by region; sales by product")
    first, second, third = (block["title"] for block in editor.page["blocks"])
    editor.adjust(block=3, move_to=2)
    assert [block["title"] for block in editor.page["blocks"]] == [first, third, second]
    editor.adjust(block=1, delete=True)
    assert [block["title"] for block in editor.page["blocks"]] == [third, second]


def test_a_correction_is_remembered_for_its_file(plain):
    prices = document(b"Item;Price\nLamp;1,250\nRug;2,500\n", "prices.csv")

    def read(**corrections):
        asked = {"asked": json.dumps({"corrections": {"prices.csv": corrections} if corrections else {}})}
        answer = plain.post("/api/tables", data=asked, files=prices).raise_for_status().json()
        return [float(row["cells"][1]) for row in answer["tables"][0]["sample"]]

    assert read(decimal_mark="point") == [1250, 2500]
    assert read(decimal_mark="comma") == read() == [1.25, 2.5]
    assert read(decimal_mark="point") == read() == [1250, 2500]
    run = plain.make("price by item", prices, size="900x600")["run"]
    assert "2500" in plain.get(f"/api/runs/{run}/files/data-1.csv").text


def test_every_suggestion_makes_a_picture(plain):
    suggestions = plain.post("/api/tables", files=document()).json()["suggestions"]
    assert len(suggestions) >= 3
    assert {plain.make(own, document(), size="900x600")["status"] for own in suggestions} == {"passed"}


def test_a_repeated_order_is_one_run(plain):
    order, key = {"request": "Bar chart: Figs 2, Plums 3"}, {"Idempotency-Key": "once"}
    assert len({plain.post("/api/runs", json=order, headers=key).json()["run"] for _ in range(2)}) == 1
    assert len(plain.runs()) == 1


def test_an_error_has_a_code_with_a_chinese_template(plain):
    answer = plain.get("/api/nothing", params={"messages": "true"}).json()
    phrase = answer["messages"][answer["error"]["message"]][0]
    assert "地址" in plain.get("/api/messages").json()[phrase["code"]]["zh"]


def test_removing_a_mark_keeps_the_rows_with_no_name(plain):
    editor = Editor(plain, contents=LEDGER + b"2025-08-01,,Tea,7\n")
    editor.adjust(remove=editor.mark("West"))
    editor.adjust(remove=editor.mark("North"))
    assert editor.rows == [("South", 920), ("", 7)]
    assert editor.page["blocks"][0]["selection"]["filters"] == [
        {"column": "Region", "test": "is_not", "values": ["West", "North"]}
    ]


TEA = {"column": "Product", "test": "is", "values": ["Tea"]}
TWO_GONE = {"column": "Region", "test": "is_not", "values": ["West", "North"]}
SMALLEST = {"order": {"by": 1, "descending": False}}
TOTALS = [("South", 920), ("North", 310), ("West", 60)]


@pytest.mark.parametrize(
    ("changes", "words", "rows"),
    [
        ({"filters": [TWO_GONE]}, "add West", [("South", 920), ("West", 60)]),
        ({"filters": [TEA]}, "add Cocoa", TOTALS),
        ({"groups": [{"column": "Product"}]}, "by region instead", TOTALS),
        ({"measures": [{"column": "Sales", "aggregate": "mean"}]}, "make it the total", TOTALS),
        (SMALLEST, "largest first", TOTALS),
        ({"order": {"by": 0, "descending": False}}, "largest first", TOTALS),
        (SMALLEST | {"limit": 1}, "top 2", TOTALS[:2]),
        ({"filters": [TEA]}, "only 2025", [("South", 400), ("West", 60)]),
    ],
)
def test_words_are_read_against_the_page_as_it_stands(plain, changes, words, rows):
    editor = Editor(plain)
    editor.select(**changes)
    editor.revise(words)
    assert editor.rows == rows


def months(last):
    """Sales until the tenth of a month, which is thus unfinished."""
    days = [
        (month, day) for month in range(1, last + 1) for day in (2, 10, 19, 28) if (month, day) <= (last, 10)
    ]
    rows = [
        f"2025-{month:02}-{day:02},{own},Tea,{month}\n"
        for month, day in days
        for own in ("North", "South", "West")
    ]
    return "".join(["Date,Region,Product,Sales\n", *rows]).encode()


def readings(editor):
    return " | ".join(block["reading"] for block in editor.page["blocks"])


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_refreshed_summary_moves_on_to_the_new_months(plain, is_moved):
    editor = Editor(plain, "A summary of the ledger", months(6))
    assert "2025-05" in readings(editor) and "2025-07" not in readings(editor)
    if is_moved:
        editor.adjust(block=1, move_to=2)
    editor.revise(files=document(months(8), "august.csv"), refresh=True)
    assert "2025-07" in readings(editor) and "2025-05" not in readings(editor)


def test_a_date_that_was_picked_by_hand_stays_through_a_refresh(plain):
    editor = Editor(plain, "total sales by region in March 2025", months(6))
    editor.select(filters=[{"column": "Date", "test": "is", "values": ["2025-02"]}])
    editor.revise(files=document(months(8)), refresh=True)
    assert {value for _, value in editor.rows} == {8}


def test_a_filter_in_words_reaches_blocks_that_were_moved(plain):
    editor = Editor(plain, "A summary of the ledger", months(6))
    editor.adjust(block=1, move_to=2)
    editor.revise("only North")
    assert len(editor.page["blocks"]) > 1
    assert all("North" in block["reading"] for block in editor.page["blocks"])
