"""What a query says about its rows, on the command line, through `step` and over MCP."""

import json
import re

import pytest
from mcp import Client, StdioServerParameters
from support.desk import write_library
from support.research import texts
from support.tables import Analyst, Library, drawn, kinds, names

HIRES = {
    "hires.csv": """Dock,Craft,Hired,Fee ($),Time out,Prepaid
Weir,Canoe,2023-08-14,30,1:30:00,yes
Mill,Punt,2023-11-05,45,2:00:00,no
Weir,Punt,2024-02-20,45,0:45:00,yes
Lock,Canoe,2024-05-09,25,1:00:00,no
Mill,Skiff,2024-05-27,80,3:15:00,yes
Weir,Skiff,2024-11-02,,0:30:00,no
Lock,Punt,2024-11-18,10,0:20:00,yes
"""
}
BY_DOCK = "SELECT Dock, SUM(Fee) AS Takings FROM hires GROUP BY Dock ORDER BY Takings DESC"
TAKINGS = [["Mill", 125], ["Weir", 75], ["Lock", 35]]
PARCELS = {"parcels.csv": "Parcel,Weight\n" + "".join(f"Crate {n},{n % 89 + 1}\n" for n in range(10_000))}
PARCELS["parcels.csv"] = PARCELS["parcels.csv"].replace("Crate 8765,", "Harpsichord,")
CUT = re.compile(r"\b(cut|first|more)\b", re.IGNORECASE)


@pytest.fixture
def library(veduta):
    return Library(veduta, HIRES)


def test_a_result_has_the_types_and_units_of_what_it_was_made_from(library):
    answer = library.answer("SELECT * FROM hires LIMIT 1")
    assert answer["rows"] == [["Weir", "Canoe", "2023-08-14", 30, 5400, True]]
    assert [kind for kind, _ in kinds(answer)] == ["text", "text", "date", "number", "duration", "yes/no"]
    answer = library.answer('SELECT SUM(Fee) AS Takings, COUNT(Fee), MAX(Hired), SUM("Time out") FROM hires')
    assert (names(answer)[0], answer["rows"]) == ("Takings", [[235, 6, "2024-11-18", 33600]])
    assert kinds(answer)[:3] == [("number", "$"), ("number", None), ("date", None)]
    assert kinds(answer)[3][0] == "duration"


@pytest.mark.parametrize("name", ['"Fee ($)"', "fee", '"FEE"', "hires.Fee"])
def test_a_column_answers_to_its_name_with_or_without_the_unit(library, name):
    assert library.rows(f"SELECT MAX({name}), MIN(time_out) FROM hires") == [[80, 1200]]


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        (
            "SELECT Dock, SUM(Fee) FROM hires WHERE Craft = 'Punt' GROUP BY Dock ORDER BY 2 DESC",
            ["sum of fee", "by dock", "where craft is punt", "largest first", "3 of 7 rows"],
        ),
        ("SELECT COUNT(*) FROM hires WHERE year(Hired) = 2024", ["2024", "5 of 7 rows"]),
        ("SELECT MEDIAN(Fee) FROM hires WHERE Fee BETWEEN 27 AND 63", ["median", "27", "63", "3 of 7 rows"]),
        ("SELECT SUM(Fee) / 1000 FROM hires", ["1000"]),
        ("SELECT AVG(Fee) FROM hires", ["blank"]),
    ],
    ids=["a sum", "a year", "a range", "a factor", "a blank"],
)
def test_the_reading_says_how_the_rows_were_chosen(library, sql, words):
    reading = library.answer(sql)["reading"].lower()
    assert [word for word in words if word not in re.sub('[,"“”]', "", reading)] == [], reading


@pytest.mark.parametrize(
    ("ending", "fees", "tie"),
    [
        ("ORDER BY Fee DESC LIMIT 2", [80, 45, 45], True),
        ("ORDER BY Fee DESC LIMIT 3", [80, 45, 45], False),
        ("ORDER BY Fee DESC, Hired LIMIT 2", [80, 45], False),
        ("ORDER BY year(Hired) LIMIT 1", [30, 45], True),
        ("ORDER BY Fee LIMIT 1", [10], False),
        ("LIMIT 2", [30, 45], False),
    ],
)
def test_a_tie_at_the_cut_is_kept_whole_and_said(library, ending, fees, tie):
    answer = library.answer(f"SELECT Fee FROM hires {ending}")
    assert [fee for [fee] in answer["rows"]] == fees
    assert bool(re.search(r"\btie", answer["reading"])) == tie


def test_a_file_is_imported_again_only_when_it_changes(veduta, library):
    def stored():
        files = [path for path in (veduta.folder / "home" / "libraries").rglob("*") if path.is_file()]
        return {
            path: path.stat().st_mtime_ns
            for path in files
            if not path.name.endswith(("-shm", "-wal", ".lock"))
        }

    assert library.rows(BY_DOCK) == TAKINGS
    before = stored()
    assert library.rows(BY_DOCK) == TAKINGS
    assert before and stored() == before
    write_library(library.path, {"hires.csv": HIRES["hires.csv"].replace(",80,", ",90,")})
    assert library.rows(BY_DOCK)[0] == ["Mill", 135]
    (library.path / "hires.csv").rename(library.path / "outings.csv")
    assert list(library.tables()) == ["outings"]


def test_tables_of_two_libraries_can_be_joined(veduta, library):
    other = write_library(
        veduta.folder / "other", {"docks.csv": "Dock,Bank\nWeir,Left\nMill,Right\nLock,Left\n"}
    )
    sql = "SELECT Bank, SUM(Fee) FROM hires JOIN docks USING (Dock) GROUP BY Bank ORDER BY Bank"
    answer = veduta.json("query", sql, "--library", library.path, "--library", other / "docks.csv", "--json")
    assert answer["rows"] == [["Left", 110], ["Right", 125]]


def test_the_tool_is_offered_and_lists_the_tables_without_sql(veduta, library):
    started = veduta.json("start", "Takings by dock", "--library", library.path)
    assert "query" in [tool["name"] for tool in started["tools"]]
    listing = veduta.step(started["run"], "query")
    assert listing["ok"] and all(word in listing["observation"] for word in ("hires", "Dock", "Time out"))


def test_a_result_is_evidence_that_a_later_query_can_select_from(veduta):
    analyst = Analyst(veduta, HIRES)
    first = analyst.must("query", sql=BY_DOCK)
    assert [result["id"] for result in first["evidence"]] == ["q1"]
    assert all(word in first["observation"] for word in ("q1", "Takings", "Mill", "125"))
    refused = analyst.step("query", sql="SELECT Takngs FROM q1")
    assert not refused["ok"] and "Takings" in refused["observation"]
    assert not analyst.step("query", sql="SELECT * FROM q7")["ok"]
    second = analyst.query("SELECT Dock, Takings FROM q1 WHERE Takings < 100")
    assert second["id"] == "q2" and "Weir" in second["text"] and "Mill" not in second["text"]
    assert (
        drawn(analyst.deliver(analyst.step("compose", title="Docks", layout="bars", data="q2")))
        == TAKINGS[1:]
    )


def test_a_result_stays_as_it_was_when_its_file_changes(veduta):
    analyst = Analyst(veduta, HIRES)
    analyst.query(BY_DOCK)
    write_library(analyst.library, {"hires.csv": HIRES["hires.csv"].replace(",80,", ",900,")})
    refused = analyst.step("query", sql="SELECT * FROM q1")
    assert not refused["ok"] and "has changed" in refused["observation"]
    assert drawn(analyst.deliver(analyst.step("compose", title="Docks", layout="bars", data="q1"))) == TAKINGS


@pytest.mark.parametrize(("factor", "ok"), [("1.2", True), ("1.3", False)])
def test_a_number_from_the_request_may_be_used_and_no_other(veduta, factor, ok):
    analyst = Analyst(veduta, HIRES, "Takings if fees were 1.2 times as high")
    answer = analyst.step("query", sql=f"SELECT SUM(Fee) * {factor} FROM hires")
    assert (answer["ok"], "282" in texts(answer)) == (ok, ok), answer["observation"]


def test_the_reading_is_in_chinese_for_a_chinese_request(veduta):
    files = {"租船.csv": "码头,船型,租金\n东堤,画舫,120\n西堤,画舫,90\n东堤,快艇,200\n东堤,画舫,60\n"}
    analyst = Analyst(veduta, files, "各码头画舫的租金合计")
    manifest = analyst.draw(
        "SELECT 码头, SUM(租金) FROM 租船 WHERE 船型 = '画舫' GROUP BY 码头 ORDER BY 2 DESC"
    )
    assert drawn(manifest) == [["东堤", 180], ["西堤", 90]]
    reading = manifest["images"][0]["blocks"][0]["reading"]
    assert all(word in reading for word in ("码头", "租金", "船型", "画舫", "3", "4"))
    assert not re.search("[A-Za-z]", reading), reading


def test_what_is_cut_says_so_and_a_search_still_finds_a_row(veduta):
    analyst = Analyst(veduta, PARCELS)
    read = analyst.must("read_page", source=["parcels.csv"])["observation"]
    assert CUT.search(read) and "query" in read and "Harpsichord" not in read
    result = analyst.must("query", sql="SELECT * FROM parcels")["observation"]
    assert CUT.search(result) and "10000" in result.replace(",", "") and len(result) < 10_000
    found = analyst.must("search_text", queries=["Harpsichord"])["evidence"][0]["text"]
    assert "Harpsichord" in found and "44" in found


@pytest.mark.anyio
async def test_an_assistant_queries_and_draws_over_mcp(veduta, library):
    arguments = ["mcp", "--no-web", "--library", str(library.path)]
    program = StdioServerParameters(command=veduta.binary, args=arguments, env=veduta.env, cwd=veduta.folder)
    async with Client(program, read_timeout_seconds=60) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return json.loads(result.content[0].text)

        assert "query" in {tool.name for tool in (await client.list_tools()).tools}
        run = (await call("start", request="Total fees by dock", size="640x480"))["run"]
        assert "hires" in (await call("query", run=run))["observation"]
        [result] = (await call("query", run=run, sql=BY_DOCK.replace("Takings", "Fees")))["evidence"]
        refused = await client.call_tool("query", {"run": run, "sql": "SELECT Dok FROM hires"})
        assert refused.is_error and "Dock" in refused.content[0].text
        [carrier] = (await call("compose", run=run, title="Fees", layout="bars", data=result["id"]))[
            "evidence"
        ]
        manifest = (await call("finish", run=run, images=[carrier["id"]]))["manifest"]
    assert (result["id"], manifest["status"], drawn(manifest)) == ("q1", "passed", TAKINGS)
