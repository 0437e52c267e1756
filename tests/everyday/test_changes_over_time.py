"""Which period a change is set against."""

import pytest
from support.desk import write_library
from support.tables import drawn

# 2022 to March 2024. Month n of year y sells 100y + n in the north, and twice that in the south.
MONTHS = [(year, month) for year in (1, 2, 3) for month in range(1, 13)][:27]


def ledger(header, regions, without=()):
    rows = [
        f"{2021 + year}-{month:02}-{day},{region},{(100 * year + month) * times / 2}\n"
        for year, month in MONTHS
        for times, region in enumerate(regions, 1)
        for day in (14, 28)
        if (year, month) not in without
    ]
    return header + "\n" + "".join(rows)


ENGLISH = ledger("Date,Region,Sales", ["North", "South"])
CHINESE = ledger("日期,地区,销售额", ["华北", "华南"])
WITH_A_GAP = ledger("Date,Region,Sales", ["North", "South"], without=[(2, 2)])
BY_MONTH = "Month,Sales\n" + "".join(f"{2021 + y}-{m:02},{100 * y + m}\n" for y, m in MONTHS)


def make(veduta, table, request):
    library = write_library(veduta.folder / "library", {"sales.csv": table})
    return veduta.make(request, "--library", library, "--size", "800x600")


def months(year, count, change):
    return [[f"{year}-{month:02}", change] for month in range(1, count + 1)]


@pytest.mark.parametrize(
    ("table", "request_", "rows"),
    [
        (ENGLISH, "sales by month, year on year", months(2023, 12, 300) + months(2024, 3, 300)),
        (BY_MONTH, "sales by month, year on year", months(2023, 12, 100) + months(2024, 3, 100)),
        (ENGLISH, "year on year change in sales by month in 2024", months(2024, 3, 300)),
        (ENGLISH, "sales by quarter in 2024, year on year", [["2024-Q1", 900]]),
        (
            ENGLISH,
            "month on month change in sales by month in 2024",
            [["2024-01", 267], *months(2024, 3, 3)[1:]],
        ),
        (ENGLISH, "change in sales by region in March 2024, year on year", [["South", 200], ["North", 100]]),
        (ENGLISH, "growth in sales by region in March 2024", [["South", 2], ["North", 1]]),
        # 2024 has one quarter so far, which is set against the first of 2023.
        (ENGLISH, "change in sales by region, year on year", [["South", 600], ["North", 300]]),
        (CHINESE, "2024年每月销售额同比增量", months(2024, 3, 300)),
        (
            CHINESE,
            "2024年每月销售额同比增长",
            [[f"2024-0{n}", pytest.approx(1e4 / (200 + n))] for n in (1, 2, 3)],
        ),
    ],
    ids=lambda given: given if isinstance(given, str) and len(given) < 80 else "",
)
def test_a_change_is_on_the_period_that_was_asked_for(veduta, table, request_, rows):
    manifest = make(veduta, table, request_)
    assert manifest["status"] == "passed", manifest["message"]
    assert drawn(manifest) == rows


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        ("sales month on month", "2023-03 is set against 2023-01"),
        ("sales by month, year on year", "2024-02 is set against 2022-02"),
    ],
)
def test_a_missing_period_is_pointed_out(veduta, request_, said):
    manifest = make(veduta, WITH_A_GAP, request_)
    assert manifest["status"] == "partial"
    assert said in manifest["message"]


def test_steps_that_do_not_fit_the_change_are_refused(veduta):
    manifest = make(veduta, ENGLISH, "sales by week, year on year")
    assert manifest["status"] == "failed"
    assert "cannot be given by week" in manifest["message"]


@pytest.mark.parametrize(
    ("table", "request_", "said"),
    [
        (ENGLISH, "sales by month, year on year", "− sum of Sales at that time in the previous year by"),
        (ENGLISH, "change in sales by region, year on year", "Date is from 2023-01-01 to 2023-03-28"),
        (CHINESE, "2024年每月销售额同比增长", "销售额的合计较上年同期销售额的合计的增长率"),
    ],
    ids=["difference", "so far", "rate"],
)
def test_the_reading_of_a_change_is_in_plain_words(veduta, table, request_, said):
    assert said in make(veduta, table, request_)["images"][0]["alt"]
