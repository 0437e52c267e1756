"""Which period a change is set against."""

import datetime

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


def daily(header, products):
    """From 2023-07-01 to 2025-08-14. One product sells 1, 2 or 3 a day by its year, and one 10 in 2025."""
    days = [datetime.date(2023, 7, 1) + datetime.timedelta(n) for n in range(776)]
    rows = [f"{day},{products[0]},{day.year - 2022}\n" for day in days]
    return header + "\n" + "".join(rows + [f"{day},{products[1]},10\n" for day in days if day.year == 2025])


DAILY, DAILY_CHINESE = daily("Date,Product,Sales", ["Tea", "Oats"]), daily("日期,品类,销售额", ["茶", "燕麦"])
LEVELS = "Month,MRR,New Subscribers\n" + "".join(f"{2021 + y}-{m:02},{100 * y + m},{y}\n" for y, m in MONTHS)


@pytest.mark.parametrize(
    ("table", "request_", "last_rows", "said"),
    [
        (DAILY, "Tea sales by month, year on year", [["2025-07", 31], ["2025-08", 14]], "same days"),
        (DAILY, "Tea sales month on month in 2025", [["2025-07", 3], ["2025-08", 0]], "same days"),
        (DAILY, "annual growth rate of Tea sales", [[2025, pytest.approx(49.34, abs=0.01)]], "start partway"),
        # The first half of 2023 is missing, and Oats sold nothing in 2024.
        (DAILY, "sales growth by product", [["Oats", 2260], ["Tea", 224]], "same days"),
        (
            DAILY,
            "Tea sales this quarter vs last quarter",
            [["2025-Q2", 273], ["2025-Q3", 135]],
            "stop partway",
        ),
        (DAILY_CHINESE, "本季度各品类销售额", [["燕麦", 450], ["茶", 135]], ""),
        (DAILY_CHINESE, "上季度各品类销售额", [["燕麦", 910], ["茶", 273]], ""),
        (DAILY_CHINESE, "茶本季度和上季度销售额对比", [["2025-Q2", 273], ["2025-Q3", 135]], "不完整"),
        (LEVELS, "MRR by year", [[2022, 112], [2023, 212], [2024, 303]], "stop partway"),
        (LEVELS, "MRR growth by quarter", [["2023-Q4", 3], ["2024-Q1", 91]], "last reading"),
        (LEVELS, "How much did MRR grow in 2023?", [[100]], "2023-12 against 2022-12"),
        (LEVELS, "total MRR in 2023", [[212]], "2023-12"),
        (LEVELS, "average MRR by year", [[2024, 302]], ""),
        (LEVELS, "new subscribers by year", [[2023, 24], [2024, 9]], ""),
        (LEVELS, "new subscribers, 2023 vs 2022", [[2022, 12], [2023, 24]], ""),
    ],
    ids=lambda given: given if isinstance(given, str) and len(given) < 80 else "",
)
def test_parts_of_periods_and_levels_are_not_taken_for_totals(veduta, table, request_, last_rows, said):
    manifest = make(veduta, table, request_)
    assert manifest["status"] == "passed", manifest["message"]
    assert drawn(manifest)[-len(last_rows) :] == last_rows
    assert said in manifest["images"][0]["alt"]


@pytest.mark.parametrize(
    ("table", "request_", "said"),
    [
        (DAILY, "Which product's sales grew most in 2031?", "no rows for 2031"),
        (
            DAILY.replace("Sales", "Sales,Cost").replace("0\n", "0,1\n"),
            "Which product grew most in 2025?",
            "Say which",
        ),
        (DAILY_CHINESE, "2025年6月销售额同比和环比", "环比"),
    ],
    ids=["no such year", "no measure", "two kinds"],
)
def test_a_change_that_cannot_be_given_does_not_pass(veduta, table, request_, said):
    manifest = make(veduta, table, request_)
    assert manifest["status"] != "passed" and said in manifest["message"]


def test_a_whole_year_is_not_called_a_part(veduta):
    manifest = make(veduta, LEVELS + "2024-04,304,3\n", "MRR growth by quarter in 2023")
    assert drawn(manifest)[-1] == ["2023-Q4", 3] and "partway" not in manifest["images"][0]["alt"]
