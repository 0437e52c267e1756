"""A long CSV file is read in sections, and gives what it would if it were read whole."""

import csv
import io
from collections import Counter

import pytest
from support.tables import Library

ROWS = 130_000
SHOPS = ["Mill Lane", "Quay, East", "江边的老面包店"]
HEADER = ["Receipt", "Sold", "Shop", "Remark", "Pence"]


def sale(row):
    """The dates are in order, and the first sections cannot tell their days from their months."""
    remark = 'paid "in full",\nat once' if row % 3 else "on account"
    return [f"R{row}", f"{1 + row // 7000:02}/03/2025", SHOPS[row % 7 % 3], remark, row % 997]


def ledger(rows, newline="\r\n"):
    text = io.StringIO()
    csv.writer(text, lineterminator=newline).writerows([["Takings in March"], [], HEADER, *rows])
    assert len(text.getvalue()) > 6 << 20
    return text.getvalue()


SALES = [sale(row) for row in range(ROWS)]
TOTAL = ["", "", "", "", sum(row[4] for row in SALES)]
SUBTOTAL = ["Subtotal", "", "", "", sum(row[4] for row in SALES[:50_000])]
SAVED = {
    "plain": lambda: ledger(SALES).encode(),
    "marked, with a total": lambda: ledger([*SALES, TOTAL], "\n").encode("utf-8-sig"),
    "with a subtotal": lambda: ledger([*SALES[:50_000], SUBTOTAL, *SALES[50_000:]]).encode(),
    "in GBK": lambda: ledger(SALES).encode("gbk"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_long_ledger_adds_up(veduta, saved):
    library, sums = Library(veduta, {"takings.csv": SAVED[saved]()}), Counter()
    for _, sold, shop, _, pence in SALES:
        sums[f"2025-03-{sold[:2]}", shop] += pence
    rows = library.rows("SELECT Sold, Shop, SUM(Pence) FROM takings GROUP BY 1, 2")
    assert {(sold, shop): pence for sold, shop, pence in rows} == sums
    table = library.tables()["takings"]
    assert (table["rows"], table["header"]) == (ROWS, [3])


def test_a_late_fault_is_named_by_its_place(veduta):
    rows = [*SALES[:100_000], [], [*SALES[100_000][:4], "ten"], *SALES[100_001:]]
    library = Library(veduta, {"takings.csv": ledger(rows).encode()})
    [doubt] = library.answer("SELECT SUM(Pence) FROM takings", code=3)["doubts"]
    assert '"ten" in E100005' in doubt
