"""Requests that once passed with the wrong picture, on files as finance and sales teams keep them."""

from pathlib import Path

import pytest
from support.desk import write_library
from support.tables import drawn, number_or_text

MONTHS = [f"2024-{month:02}" for month in range(1, 5)]
FILES = {
    "Budget vs Actual.csv": "Month,Department,Budget,Actual\n"
    + "".join(f"{month},Legal,100,{110 + at}\n{month},Sales,200,190\n" for at, month in enumerate(MONTHS)),
    "deals.csv": "Deal ID,Created Date,Close Date,Stage,Amount\n"
    "D1,2024-01-05,2024-04-02,Closed Won,10\nD2,2024-02-11,2024-07-20,Closed Won,20\n"
    "D3,2024-04-03,2024-07-01,Closed Won,40\nD4,2024-04-09,2024-05-01,Lost,80\n",
    "customers.csv": "Customer ID,Plan,Signup Date,Cancel Date\n"
    + "".join(
        f"C{n},{['Basic', 'Team'][n % 2]},2023-0{1 + n % 9}-01,{f'2024-0{1 + n % 5}-11' * (n < 5)}\n"
        for n in range(12)
    ),
    "survey.csv": "Response ID,Tools\n"
    + "".join(
        f"{n},{tools}\n"
        for n, tools in enumerate(["Email", "Chat", "Email; Chat", "Video", "Chat; Video"] * 3)
    ),
    "entries.csv": "Date,Account,Region,Amount\n"
    + "".join(f"2024-01-{1 + n % 28:02},{4000 + n % 17 * 10},{'NS'[n % 2]}ide,{n}\n" for n in range(60))
    + "60 records,,,1770\n",
    "jobs.csv": "Job ID,Firm,Hours,Days to fix\nJ1,Acme,1,9\nJ2,Acme,1,7\nJ3,Bolt,8,2\nJ4,Bolt,8,4\n",
    "visits.csv": "Date,Visitor,Desk\n"
    + "".join(f"2024-01-{1 + n % 28:02},Guest {n % 90},{'AB'[n % 2]} side\n" for n in range(270)),
}
DRAWN = [
    (
        "Budget vs Actual",
        "budget vs actual by department",
        "Sales,Total Budget,800|Sales,Total Actual,760|Legal,Total Budget,400|Legal,Total Actual,446",
    ),
    ("Budget vs Actual", "actual minus budget by department", "Legal,46|Sales,-40"),
    ("Budget vs Actual", "which departments are over budget?", "Legal,446"),
    ("deals", "top 2 stages by amount in 2024, using close date", "Lost,80|Closed Won,70"),
    ("deals", "closed won amount by quarter of close date", "2024-Q2,10|2024-Q3,60"),
    ("customers", "number of customers who cancelled by plan", "Basic,3|Team,2"),
    ("customers", "number of customers who have not cancelled by plan", "Team,4|Basic,3"),
    ("survey", "number of responses with Chat", "9"),
    ("entries", "total amount", "1770"),
    ("jobs", "average days to fix by firm, fastest first", "Bolt,3|Acme,8"),
]


def make(veduta, name, request):
    library = write_library(veduta.folder / "library", {f"{name}.csv": FILES[f"{name}.csv"]})
    return veduta.make(request, "--library", library, "--size", "800x600")


@pytest.mark.parametrize(("name", "request_", "rows"), DRAWN)
def test_the_rows_are_those_that_were_meant(veduta, name, request_, rows):
    manifest = make(veduta, name, request_)
    assert manifest["status"] == "passed", manifest["message"]
    assert drawn(manifest) == [list(map(number_or_text, row.split(","))) for row in rows.split("|")]


def test_a_second_date_is_pointed_out_and_can_take_the_place_of_the_first(veduta):
    manifest = make(veduta, "deals", "amount won by quarter")
    assert manifest["status"] == "partial" and '"Close Date"' in manifest["message"]
    manifest = veduta.json("revise", "last", "use close date instead", "--json")
    assert manifest["status"] == "passed", manifest["message"]
    assert drawn(manifest) == [["2024-Q2", 10], ["2024-Q3", 60]]


def test_combinations_of_answers_do_not_pass_for_answers(veduta):
    manifest = make(veduta, "survey", "number of responses by tools")
    assert manifest["status"] == "partial" and "several answers" in manifest["message"]


@pytest.mark.parametrize(("name", "column"), [("entries", "Account"), ("visits", "Visitor")])
def test_a_summary_leaves_out_codes_and_rankings_that_are_one_tie(veduta, name, column):
    manifest = make(veduta, name, "A one-page summary")
    queries = [block["query"] for block in manifest["images"][0]["blocks"]]
    assert manifest["status"] == "passed" and len(queries) > 2
    assert not any(column in query for query in queries)


def test_a_measure_of_another_table_is_not_taken_for_a_verb(veduta):
    library = Path(__file__).parents[2] / "benchmarks/requests/second/libraries/repairs"
    manifest = veduta.make("cost per flat for each building", "--library", library, "--size", "800x600")
    assert manifest["status"] == "partial" and '"cost" may be a measure of repairs' in manifest["message"]
