"""Seeded random queries on seeded random tables give the rows that DuckDB gives."""

import json
import math
import random
import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import pytest
from support.tables import Library, saved

QUERIES = 34
REGIONS = ["Coast", "Forest", "Hill Country", "Plain", "华东", "西南"]
ITEMS = ["Barley", "Black tea", "Cocoa", "Oats", "O'Hara blend", "绿茶", "红茶"]
CLERKS = ["Ada", "Bram", "Cleo", "Dev", "Edda", "Femi", "李娜", "王芳"]
SCHEMA = {
    "orders": "Ticket BIGINT, Region TEXT, Item TEXT, Clerk TEXT, Sold DATE, Units BIGINT, Price DOUBLE, "
    "Margin BIGINT",
    "clerks": "Clerk TEXT, Team TEXT, Age BIGINT",
}
NUMBERS = ["Units", "Price", "Margin"]
WORDS = ["Region", "Item", "Clerk"]


@dataclass
class Query:
    """`order` is "stated" by the SQL, that of the "file", or "any"."""

    sql: str
    order: str = "any"

    def for_duckdb(self):
        sql = self.sql.replace(" LIKE ", " ILIKE ")
        sql = re.sub(r"date_trunc\('month', ([\w.]+)\)", r"strftime(\1, '%Y-%m')", sql)
        return sql + " ORDER BY rowid" * (self.order == "file")


class Generator(random.Random):
    """Prices are in quarters, so that sums are exact and both engines see the same ties."""

    def __init__(self, seed):
        super().__init__(seed)
        self.orders = [self.order(ticket) for ticket in self.sample(range(1, 500), self.randint(45, 75))]
        # One clerk of the orders is not on the staff, and one of the staff has no orders.
        self.clerks = [
            [name, self.blank(self.choice(["Amber", "Jade", "夜班"])), self.randint(19, 64)]
            for name in [*CLERKS[1:], "Gus"]
        ]

    def blank(self, value):
        return None if self.random() < 0.1 else value

    def order(self, ticket):
        words = [self.choice(pool) for pool in (REGIONS, ITEMS, CLERKS)]
        numbers = [self.randint(1, 9), self.randint(1, 400) / 4, self.randint(-30, 30) * 3]
        return [ticket, *map(self.blank, [*words, self.day(), *numbers])]

    def day(self):
        return date(2023, 1, 1) + timedelta(days=self.randrange(0, 730, 7))

    def tables(self):
        return {"orders": self.orders, "clerks": self.clerks}

    def one(self, *choices):
        return self.choice(choices)

    def maybe(self, text, chance=0.5):
        return text if self.random() < chance else ""

    def present(self, column):
        """A literal that some order holds."""
        at = WORDS.index(column) + 1
        return "'{}'".format(self.choice([row[at] for row in self.orders if row[at]]).replace("'", "''"))

    def sign(self):
        return self.one("<", "<=", ">", ">=")

    def way(self):
        return self.one("", " ASC", " DESC", " DESC", " DESC NULLS FIRST", " NULLS LAST")

    def condition(self, depth=1, of=""):
        if depth and self.random() < 0.4:
            left, right = self.condition(depth - 1, of), self.condition(depth - 1, of)
            return f"{self.maybe('NOT ', 0.2)}({left} {self.one('AND', 'OR')} {right})"
        word, negated = self.choice(WORDS), self.maybe("NOT ", 0.3)
        early, late = sorted([self.day(), self.day()])
        return self.one(
            f"{of}Units {self.one('=', '<>', '!=', self.sign())} {self.randint(2, 8)}",
            f"{of}Price {self.sign()} {self.randint(40, 360) / 4}",
            f"{of}Margin {self.sign()} {self.randint(-50, 50)}",
            f"{of}Margin {negated}BETWEEN {self.randint(-60, 0)} AND {self.randint(0, 60)}",
            f"{of}Price {self.sign()} {of}Margin",
            f"{of}{word} {self.one('=', '<>')} {self.present(word)}",
            f"{of}{word} {negated}IN ({self.present(word)}, {self.present(word)})",
            f"{of}Item {negated}LIKE '{self.one('b%', '%TEA', '%茶', '_o%', '%a%')}'",
            f"{of}{self.choice([*WORDS, *NUMBERS, 'Sold'])} IS {self.maybe('NOT ', 0.7)}NULL",
            f"{of}Sold {self.sign()} {self.maybe('DATE ')}'{early}'",
            f"{of}Sold BETWEEN '{early}' AND '{late}'",
            f"year({of}Sold) = {self.one(2023, 2024)}",
            f"month({of}Sold) {self.sign()} {self.randint(3, 10)}",
        )

    def where(self, of=""):
        return self.maybe(f" WHERE {self.condition(2, of)}", 0.6)

    def number(self):
        column = self.choice(NUMBERS)
        return self.one(
            "Units * Price",
            "Price - Margin",
            "Margin / Units",
            "(Price + Margin) * Units",
            f"-{column}",
            f"{column} * 100",
            f"{column} / 1000",
            "ABS(Margin)",
            f"ROUND(Price{self.maybe(', 1')})",
            "ROUND(Margin / Units, 2)",
            f"{self.one('FLOOR', 'CEIL')}(Margin / Units)",
            f"FLOOR({column} / 20) * 20",
            f"COALESCE({column}, 0)",
            f"CAST({column} AS DOUBLE) / Units",
            "CAST(CEIL(Price) AS INTEGER)",
            f"CASE WHEN {self.condition(0)} THEN 1 ELSE 0 END",
            f"CASE WHEN {self.condition(0)} THEN {column}{self.maybe(' ELSE 0')} END",
        )

    def date_part(self):
        part = self.one("year", "month", "quarter")
        return self.one(
            f"{part}(Sold)",
            f"EXTRACT({part.upper()} FROM Sold)",
            f"date_part('{part}', Sold)",
            "date_trunc('month', Sold)",
            self.one("strftime(Sold, '%Y-%m')", "strftime('%Y-%m', Sold)"),
        )

    def label(self):
        rest = self.maybe(" ELSE 'Other'")
        return self.one(
            f"{self.one('lower', 'upper')}({self.choice(WORDS)})",
            f"CASE WHEN {self.condition(0)} THEN 'First' WHEN {self.condition(0)} THEN 'Second'{rest} END",
            f"CASE Region WHEN {self.present('Region')} THEN 'Home'{rest} END",
        )

    def key(self):
        return self.one(*WORDS, "Units", self.label(), "FLOOR(Margin / 20) * 20")

    def aggregate(self, of=""):
        column = of + self.choice(NUMBERS)
        call = self.one(
            "COUNT(*)",
            f"COUNT({self.maybe('DISTINCT ')}{of}{self.choice([*WORDS, *NUMBERS])})",
            f"{self.one('SUM', 'AVG', 'MEDIAN')}({self.maybe('DISTINCT ', 0.2)}{column})",
            f"{self.one('SUM', 'AVG', 'MIN', 'MAX', 'MEDIAN')}({column})",
            f"SUM({of}Units * {of}Price)",
            f"SUM(CASE WHEN {self.condition(0, of)} THEN 1 ELSE 0 END)",
        )
        return call + self.maybe(f" FILTER (WHERE {self.condition(0, of)})", 0.2)

    def cut(self):
        return self.maybe(f" LIMIT {self.randint(1, 8)}{self.maybe(f' OFFSET {self.randint(1, 3)}', 0.3)}")

    def filters(self):
        columns = self.one("*", ", ".join(self.sample(["Ticket", "Sold", *WORDS, *NUMBERS], 3)))
        return Query(f"SELECT {columns} FROM orders WHERE {self.condition(2)}", "file")

    def expressions(self):
        columns = f"{self.number()}, {self.number()} AS worked, {self.one(self.label(), self.date_part())}"
        return Query(f"SELECT Ticket, {columns} FROM orders{self.where()}", "file")

    def orderings(self):
        first, second = self.sample(["Sold", *WORDS, *NUMBERS, "Units * Price"], 2)
        by = f"{self.one(first, '2', 'chosen')}{self.way()}, {second}{self.way()}, Ticket{self.way()}"
        return Query(
            f"SELECT Ticket, {first} AS chosen FROM orders{self.where()} ORDER BY {by}{self.cut()}", "stated"
        )

    def distinct(self):
        columns = f"{self.key()} AS a, {self.one('Region', 'year(Sold)')} AS b"
        sql = f"SELECT DISTINCT {columns} FROM orders{self.where()}"
        return self.one(
            Query(sql), Query(f"{sql} ORDER BY a{self.way()}, b{self.way()}{self.cut()}", "stated")
        )

    def totals(self):
        last = self.one(
            f"{self.one('MIN', 'MAX')}({self.one('Sold', 'Item')})",
            "SUM(Margin) / SUM(Units)",
            "MAX(Price) - MIN(Price)",
            "ROUND(AVG(Units), 2)",
        )
        return Query(f"SELECT {self.aggregate()}, {self.aggregate()}, {last} FROM orders{self.where()}")

    def groups(self, key=None):
        keys = [key or self.key(), *[self.choice(WORDS)] * (self.random() < 0.3)]
        aliases = ["a", "b"][: len(keys)]
        by = ", ".join(self.one(keys, aliases, ["1", "2"][: len(keys)], ["ALL"]))
        columns = ", ".join(f"{key} AS {alias}" for key, alias in zip(keys, aliases, strict=True))
        having = self.maybe(
            " HAVING " + self.one("COUNT(*) > 2", "v >= 3", "SUM(Margin) < 0", "MAX(Price) > 60"), 0.3
        )
        sql = f"SELECT {columns}, {self.aggregate()} AS v FROM orders{self.where()} GROUP BY {by}{having}"
        order = ", ".join(name + self.way() for name in self.one(aliases, ["v", *aliases]))
        return self.one(Query(sql), Query(f"{sql} ORDER BY {order}{self.cut()}", "stated"))

    def periods(self):
        return self.groups(self.date_part())

    def joins(self):
        """Only the orders' numbers are added up, since a join repeats the clerks'."""
        on = self.one("ON o.Clerk = c.Clerk", "ON c.Clerk = o.Clerk", "USING (Clerk)")
        joined = f"orders o {self.one('JOIN', 'INNER JOIN', 'LEFT JOIN')} clerks c {on}"
        return Query(
            self.one(
                f"SELECT o.Ticket, o.Price, c.Team, c.Age FROM {joined}{self.where('o.')}",
                f"SELECT Ticket, Team FROM {joined} WHERE Age {self.sign()} {self.randint(30, 50)}",
                f"SELECT c.Team, {self.aggregate('o.')} FROM {joined}{self.where('o.')} GROUP BY c.Team",
                f"SELECT c.Clerk, COUNT(o.Ticket), SUM(o.Margin) FROM clerks c LEFT JOIN orders o {on} "
                "GROUP BY 1",
                f"SELECT c.Clerk, o.Ticket FROM clerks c LEFT JOIN orders o ON o.Clerk = c.Clerk "
                f"AND {self.condition(0, 'o.')}",
            )
        )

    def subqueries(self):
        column, word, negated = self.choice(NUMBERS), self.choice(WORDS), self.maybe("NOT ")
        typical = f"{self.one('AVG', 'MEDIAN', 'MAX', 'MIN')}(i.{column})"
        alike = f"FROM orders i WHERE i.{word} = o.{word}"
        tickets, age = "SELECT o.Ticket FROM orders o WHERE", self.randint(25, 50)
        some, own = f"FROM orders i WHERE {self.condition(0, 'i.')}", "FROM orders o WHERE o.Clerk = c.Clerk"
        return Query(
            self.one(
                f"{tickets} o.{column} {self.sign()} (SELECT {typical} FROM orders i{self.where('i.')})",
                f"{tickets} o.{column} {self.sign()} (SELECT {typical} {alike})",
                f"{tickets} o.Clerk {negated}IN (SELECT Clerk FROM clerks WHERE Age > {age})",
                f"{tickets} o.{word} {negated}IN (SELECT i.{word} {some})",
                f"{tickets} {negated}EXISTS (SELECT 1 {alike} AND i.{column} > o.{column})",
                f"SELECT c.Clerk, (SELECT {self.aggregate('o.')} {own}) FROM clerks c",
                f"SELECT {word}, SUM(Units) * 100 / (SELECT SUM(Units) FROM orders) FROM orders GROUP BY 1",
            )
        )

    def stages(self):
        word = self.choice(WORDS)
        inner = f"SELECT {word} AS k, {self.aggregate()} AS v FROM orders{self.where()} GROUP BY {word}"
        finer = f"SELECT Region, Item, SUM({self.choice(NUMBERS)}) AS v FROM orders GROUP BY Region, Item"
        return Query(
            self.one(
                f"SELECT k, v FROM ({inner}) AS g WHERE v {self.sign()} {self.randint(2, 12)}",
                f"SELECT COUNT(*), MAX(v) FROM ({inner}) g",
                f"SELECT Region, {self.one('AVG', 'MAX', 'MEDIAN')}(v) FROM ({finer}) g GROUP BY Region",
                f"WITH g AS ({inner}) SELECT * FROM g WHERE v = (SELECT MAX(v) FROM g)",
                f"WITH g AS ({inner}) SELECT o.Ticket, g.v FROM orders o JOIN g ON g.k = o.{word}",
                f"WITH g AS ({inner}), h AS (SELECT k, v FROM g ORDER BY v DESC, k LIMIT 3) SELECT k FROM h",
            )
        )

    def windows(self):
        column, within = self.choice(NUMBERS), self.maybe(f"PARTITION BY {self.choice(WORDS)} ")
        loose = f"{within}ORDER BY {self.one('Sold', *NUMBERS)}{self.way()}"
        total = f"{self.one('SUM', 'AVG', 'MIN', 'MAX', 'COUNT')}({column})"
        call = self.one(
            f"{self.one('rank', 'dense_rank')}() OVER ({loose})",
            f"row_number() OVER ({loose}, Ticket)",
            f"{self.one('lag', 'lead')}({column}{self.maybe(', 2', 0.3)}) OVER ({loose}, Ticket)",
            f"{column} - lag({column}) OVER ({loose}, Ticket)",
            f"{total} OVER ({self.one(within.strip(), loose, f'{loose}, Ticket')})",
            f"Units * 100 / SUM(Units) OVER ({within.strip()})",
        )
        return Query(f"SELECT Ticket, {call} AS w FROM orders{self.where()}")

    def windows_on_groups(self):
        word, column = self.choice(WORDS), self.choice(NUMBERS)
        place = f"{self.one('rank', 'dense_rank')}() OVER (PARTITION BY {word} ORDER BY {column} DESC)"
        by_word = f"FROM orders{self.where()} GROUP BY {word}"
        by_month = "OVER (ORDER BY month(Sold)) FROM orders GROUP BY month(Sold)"
        return Query(
            self.one(
                f"SELECT Ticket, {word} FROM orders{self.where()} QUALIFY {place} <= {self.randint(1, 3)}",
                f"SELECT Ticket, {place} AS place FROM orders QUALIFY place = {self.randint(1, 3)}",
                f"SELECT Ticket FROM (SELECT Ticket, {place} AS place FROM orders) r WHERE place = 1",
                f"SELECT {word}, SUM(Units) * 100.0 / SUM(SUM(Units)) OVER () {by_word}",
                f"SELECT {word}, rank() OVER (ORDER BY SUM({column}){self.way()}) {by_word}",
                f"SELECT month(Sold), SUM(SUM({column})) {by_month}",
                f"SELECT month(Sold), SUM({column}) - lag(SUM({column})) {by_month}",
            )
        )


KINDS = """filters expressions orderings distinct totals groups periods joins subqueries stages windows
windows_on_groups"""


def loaded(tables):
    database = duckdb.connect(config={"threads": 1})
    for name, rows in tables.items():
        database.execute(f"CREATE TABLE {name} ({SCHEMA[name]})")
        database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    return database


def as_files(tables):
    files = {}
    for name, rows in tables.items():
        files |= saved(name, "csv", [[column.split()[0] for column in SCHEMA[name].split(", ")], *rows])
    return files


def comparable(rows, order):
    def plain(cell):
        return (
            str(cell) if isinstance(cell, date) else float(cell) if isinstance(cell, int | Decimal) else cell
        )

    def rank(row):
        return [
            (type(cell).__name__, round(cell, 6) if isinstance(cell, float) else cell or "") for cell in row
        ]

    rows = [[plain(cell) for cell in row] for row in rows]
    return sorted(rows, key=rank) if order == "any" else rows


def first_difference(ours, theirs):
    def close(a, b):
        numbers = isinstance(a, float) and isinstance(b, float)
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9) if numbers else a == b

    for number, (a, b) in enumerate(zip(ours, theirs, strict=False), 1):
        if len(a) != len(b) or not all(map(close, a, b)):
            return f"row {number} of {len(ours)} is {a}; of DuckDB's {len(theirs)}, it is {b}"
    return f"{len(ours)} rows; DuckDB has {len(theirs)}" if len(ours) != len(theirs) else None


@pytest.mark.parametrize("kind", KINDS.split())
def test_random_queries_give_the_rows_that_duckdb_gives(veduta, kind):
    generator = Generator(kind)
    library = Library(veduta, as_files(generator.tables()))
    faults, with_rows = [], 0
    with loaded(generator.tables()) as database:
        for query in (getattr(generator, kind)() for _ in range(QUERIES)):
            expected = comparable(database.execute(query.for_duckdb()).fetchall(), query.order)
            with_rows += bool(expected)
            done = library.run(query.sql)
            if done.returncode:
                fault = f"exit {done.returncode}: {done.stderr.strip()}"
            else:
                fault = first_difference(comparable(json.loads(done.stdout)["rows"], query.order), expected)
            faults += [f"{query.sql}\n    {fault}"] if fault else []
    if faults:
        pytest.fail(
            "\n".join([f"{len(faults)} of {QUERIES} differ, on {library.path}:", *faults]), pytrace=False
        )
    assert with_rows > QUERIES * 0.7
