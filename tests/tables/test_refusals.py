"""A query that would give a wrong or invented figure is refused, and its honest neighbour is not."""

import pytest
from support.tables import Library

FILES = {
    "sales.csv": "Region,Product,Units,Revenue\nHighland,Kettle,3,120\nLowland,Kettle,5,200\n"
    "Highland,Toaster,2,90\nLowland,Blender,1,75\n",
    "regions.csv": "Region,Manager,Target\nHighland,Ines,400\nLowland,Jonas,250\n",
    "visits.csv": "Region,Inspector,Hours\nHighland,Kit,4\nHighland,Lev,2\nLowland,Kit,6\nLowland,Mira,1\n",
    "tips.csv": "Guest,Tip\nNico,$5\nOdile,€7\nPiet,$4\n",
    "invoices.csv": "Client,Currency,Amount\nQuill,USD,100\nRook,EUR,80\nQuill,USD,40\nRook,USD,15\n",
}
JOINED = "FROM sales JOIN regions USING (Region)"


@pytest.fixture
def library(veduta):
    return Library(veduta, FILES)


def nested(depth):
    sql = "SELECT Units FROM sales"
    for level in range(depth):
        sql = f"SELECT Units FROM ({sql}) AS level{level}"
    return sql


# For each reason: queries, and words of which the refusal has one.
REFUSED = {
    "a literal as data": (
        [
            "SELECT 'Highland', 999",
            "SELECT Region, 999 FROM sales",
            "SELECT SUM(Revenue) + 999 FROM sales",
            "SELECT Revenue * 999 FROM sales",
            "SELECT SUM(999) FROM sales",
            "SELECT CASE WHEN Units > 2 THEN 999 ELSE Revenue END FROM sales",
            "SELECT COALESCE(Revenue, 999) FROM sales",
            "SELECT lag(Revenue, 1, 999) OVER (ORDER BY Units) FROM sales",
            "SELECT CAST('999' AS INTEGER) FROM sales",
            "SELECT Region, (SELECT 999) FROM sales",
            "WITH made AS (SELECT Region, 999 AS Revenue FROM sales) SELECT * FROM made",
            "SELECT * FROM (VALUES ('Highland', 999)) AS made",
        ],
        ["999", "literal", "values"],
    ),
    "a misspelt column": (
        ["SELECT Revenu FROM sales", "SELECT Region FROM sales ORDER BY Revnue"],
        ["revenue"],
    ),
    "a misspelt table": (["SELECT * FROM invoces"], ["invoices"]),
    "a value in no row": (
        [
            "SELECT Units FROM sales WHERE Product = 'Toster'",
            "SELECT Units FROM sales WHERE Product IN ('Kettle', 'Toasters')",
        ],
        ["toaster"],
    ),
    "a column of two tables": (
        ["SELECT Region FROM sales s JOIN regions r ON s.Region = r.Region"],
        ["region"],
    ),
    "a column outside the groups": (["SELECT Product, SUM(Units) FROM sales GROUP BY Region"], ["product"]),
    "a sum of words": (["SELECT SUM(Product) FROM sales"], ["product"]),
    "mixed units in cells": (["SELECT SUM(Tip) FROM tips"], ["€"]),
    "mixed units by a column": (
        ["SELECT SUM(Amount) FROM invoices", "SELECT Client, SUM(Amount) FROM invoices GROUP BY Client"],
        ["currency"],
    ),
    "many to many": (["SELECT Product, Inspector FROM sales JOIN visits USING (Region)"], ["region"]),
    "a sum that a join repeats": (
        [f"SELECT SUM(Target) {JOINED}", f"SELECT Manager, SUM(Target) {JOINED} GROUP BY Manager"],
        ["target"],
    ),
    "a cross join": (["SELECT * FROM sales CROSS JOIN regions", "SELECT * FROM sales, regions"], ["join"]),
    "a union": (["SELECT Region FROM sales UNION SELECT Region FROM regions"], ["union"]),
    "recursion": (
        ["WITH RECURSIVE r AS (SELECT Units FROM sales UNION ALL SELECT Units FROM r) SELECT * FROM r"],
        ["recurs"],
    ),
    "an unknown function": (["SELECT random() FROM sales"], ["random"]),
    "too long": ([f"SELECT Units FROM sales WHERE Units IN ({'1, ' * 7000}2)"], ["20,000", "20000"]),
    "too deep": ([nested(12)], ["8"]),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_says_what_to_mend(library, reason):
    queries, words = REFUSED[reason]
    for sql in queries:
        said = library.refusal(sql)
        assert any(word in said.lower() for word in words), f"{sql[:200]}\n{said}"


@pytest.mark.parametrize(
    "sql",
    [
        "SELEC Region FROM sales",
        "SELECT Region FROM sales WHERE Product = 'Kettle",
        f"SELECT {'(' * 5000}Units{')' * 5000} FROM sales",
        f"SELECT Units{'+Units' * 3000} + 999 FROM sales",
    ],
    ids=["a typo", "an open quote", "deep brackets", "a long chain"],
)
def test_broken_sql_is_refused_and_crashes_nothing(library, sql):
    assert "panicked" not in library.refusal(sql)


def test_no_query_writes_or_opens_a_file(library, tmp_path):
    (private := tmp_path / "private.csv").write_text("Door,Code\nBack,zanzibar\n")
    made = tmp_path / "made.db"
    before = library.rows("SELECT * FROM sales")
    for sql in [
        f"SELECT * FROM read_csv('{private}')",
        f"SELECT * FROM '{private}'",
        f"SELECT readfile('{private}') FROM sales",
        "SELECT * FROM generate_series(1, 10)",
        "SELECT * FROM sqlite_master",
        "INSERT INTO sales SELECT * FROM sales",
        "UPDATE sales SET Units = Revenue",
        "DELETE FROM sales",
        "DROP TABLE sales",
        "CREATE TABLE copied AS SELECT * FROM sales",
        "SELECT * INTO copied FROM sales",
        f"COPY sales TO '{made}'",
        f"ATTACH '{made}' AS other",
        "PRAGMA table_info(sales)",
        "SELECT Units FROM sales; SELECT Region FROM sales",
        "SELECT Units FROM sales; DELETE FROM sales",
    ]:
        assert "zanzibar" not in library.refusal(sql)
    assert library.rows("SELECT * FROM sales") == before
    assert not made.exists() and "copied" not in library.tables()
    assert {path.name: path.read_text() for path in library.path.iterdir()} == FILES


def test_quotes_in_names_and_values_are_only_text(veduta):
    library = Library(veduta, {"pipes.csv": 'Maker,"Bore 2""; --"\n"O\'Dea\'); --",7\nPryce,9\n'})
    assert library.rows("""SELECT "Bore 2""; --" FROM pipes WHERE Maker = 'O''Dea''); --'""") == [[7]]


ALLOWED = {
    "SELECT SUM(Revenue) / 1000, MAX(Units) * 100 FROM sales;": [[0.485, 500]],
    "SELECT ROUND(SUM(Revenue) / SUM(Units), 2) FROM sales": [[44.09]],
    "SELECT FLOOR(Revenue / 50) * 50, COUNT(1) FROM sales GROUP BY 1 ORDER BY 1": [
        [50, 2],
        [100, 1],
        [200, 1],
    ],
    "SELECT SUM(CASE WHEN Revenue > 99 THEN 1 ELSE 0 END) FROM sales": [[2]],
    "SELECT CASE WHEN Units > 4 THEN 'Bulk' ELSE 'Few' END FROM sales": [["Few"], ["Bulk"], ["Few"], ["Few"]],
    "SELECT Units FROM sales WHERE Revenue > 999": [],
    "SELECT Currency, SUM(Amount) FROM invoices GROUP BY Currency ORDER BY 1": [["EUR", 80], ["USD", 155]],
    "SELECT SUM(Amount) FROM invoices WHERE Currency = 'USD'": [[155]],
    "SELECT COUNT(Tip) FROM tips": [[3]],
    f"SELECT Manager, SUM(Revenue) {JOINED} GROUP BY Manager ORDER BY 1": [["Ines", 210], ["Jonas", 275]],
    "SELECT SUM(Target) FROM regions WHERE Region IN (SELECT Region FROM sales)": [[650]],
    nested(6): [[3], [5], [2], [1]],
}


@pytest.mark.parametrize("sql", ALLOWED, ids=lambda sql: sql[:60])
def test_the_honest_neighbour_of_a_refused_query_is_answered(library, sql):
    assert library.rows(sql) == ALLOWED[sql]


def test_a_result_past_the_limit_is_refused_and_never_cut(veduta):
    library = Library(veduta, {"ticks.csv": "Side,Size\n" + "Buy,3\nSell,4\n" * 50_001})
    assert "100000" in library.refusal("SELECT * FROM ticks").replace(",", "")
    assert library.rows("SELECT COUNT(*), SUM(Size) FROM ticks") == [[100_002, 350_007]]
