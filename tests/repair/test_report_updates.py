"""A picture of last quarter's figures gets this quarter's, and whatever stays stale fails the run."""

import pytest
from PIL import ImageDraw
from support.deliveries import changed_outside, checks, picture
from support.flyers import ACCENT, bar_lengths, bars, cards, font, lines_of, page, table

OLD = [
    ("Region", "Revenue", "Orders"),
    ("North", "$1,200", "340"),
    ("South", "$950", "215"),
    ("North East", "$2,480", "610"),
]
NEW = "Region,Revenue,Orders\nNorth East,2730,610\nNorth,1230,352\nSouth,1005,198\n"
READS = ["North $1,230 352", "South $1,005 198", "North East $2,730 610"]
SALES = {"North": 1200, "South": 950, "East": 1480, "West": 610}


@pytest.fixture
def update(edit, save, tmp_path):
    def run(source, data, name="figures.csv", request="Update this report with the new figures"):
        (tmp_path / name).write_text(data)
        return edit(save(source), request, "--library", tmp_path / name)

    return run


def sales(**changed):
    return "Region,Sales\n" + "".join(f"{name},{value}\n" for name, value in (SALES | changed).items())


def test_each_figure_that_changed_is_replaced_and_cited(update, painter):
    source = table("Sales by region", OLD)
    manifest = update(source, NEW)
    assert (manifest["status"], painter.orders) == ("passed", [])
    assert lines_of(picture(manifest))[2:] == READS
    assert changed_outside(source, picture(manifest), (360, 175, 310, 100), (360, 290, 120, 40)) == 0
    cited = {(fact["subject"], fact["label"], fact["source"], fact["basis"]) for fact in manifest["facts"]}
    assert len(cited) == 5 and ("North East", "Revenue", "figures.csv", "queried") in cited
    assert {"subject": "South", "label": "Orders", "before": "215", "after": "198"} in manifest["changes"]
    assert manifest["credits"] == ["figures.csv"]


def test_a_total_is_summed_again_and_the_quarter_is_renamed(update):
    manifest = update(table("Q2 2026 results", [*OLD, ("Total", "$4,630", "1,165")]), NEW, "q3.csv")
    lines = lines_of(picture(manifest))
    assert (manifest["status"], lines[0], lines[-1]) == ("passed", "Q3 2026 results", "Total $4,965 1,160")


def test_a_quarter_that_the_data_do_not_name_is_not_passed(update):
    manifest = update(table("Q2 results", OLD), NEW)
    assert manifest["status"] == "unchecked" and "Q2" in str(checks(manifest, "unchecked"))


@pytest.mark.parametrize(
    "data",
    [
        "Region,Q2,Q3\nNorth,1200,1230\nSouth,950,1005\n",
        "Quarter,Region,Revenue\nQ2,North,1200\nQ2,South,950\nQ3,North,1230\nQ3,South,1005\n",
        "Date,Region,Revenue\n2026-07-01,North,1000\n2026-07-02,South,1005\n2026-08-03,North,230\n",
        "Region;Revenue ($k)\nNorth;1,23\nSouth;1,005\n",
    ],
    ids=["wide", "long", "ledger", "thousands"],
)
def test_the_data_may_have_any_shape(update, data):
    manifest = update(table("Revenue", [row[:2] for row in OLD[:3]]), data)
    assert lines_of(picture(manifest))[-2:] == ["North $1,230", "South $1,005"]


@pytest.mark.parametrize(
    "data",
    [
        "Metric,Value\nRevenue,$4630000\nCustomers,1310\nMargin,14.2%\n",
        "Revenue,Customers,Margin\n4630000,1310,0.142\n",
    ],
)
def test_key_figures_keep_their_form(update, data):
    manifest = update(
        cards("Highlights", {"Revenue": "$4.2M", "Customers": "1,204", "Margin": "12.5%"}), data
    )
    assert [change["after"] for change in manifest["changes"]] == ["$4.6M", "1,310", "14.2%"]
    assert manifest["status"] == "passed"


def test_chinese(update):
    source = table(
        "各区销售额", [("地区", "销售额", "订单"), ("华东", "120万", "340"), ("华南", "95万", "215")]
    )
    manifest = update(
        source, "地区,销售额,订单\n华东,1350000,352\n华南,950000,198\n", request="用新数据更新这张报表"
    )
    assert ([change["after"] for change in manifest["changes"]], manifest["status"]) == (
        ["135万", "352", "198"],
        "passed",
    )


@pytest.mark.parametrize(
    ("rows", "stale"),
    [
        ([*OLD, ("West", "$700", "95")], "$700"),
        ([(*row, growth) for row, growth in zip(OLD, ["Growth", "4%", "7%", "2%"], strict=True)], "4%"),
        ([(*row, cost) for row, cost in zip(OLD, ["Costs", "$800", "$640", "$1,100"], strict=True)], "$640"),
    ],
    ids=["row", "percent", "column"],
)
def test_a_figure_left_stale_fails_the_run(update, rows, stale):
    manifest = update(table("Sales", rows), NEW)
    assert manifest["status"] == "partial" and stale in checks(manifest, "fail")["Every figure is the data's"]
    assert len(manifest["changes"]) == 5


@pytest.mark.parametrize(("is_upright", "scale"), [(False, 0.35), (True, 0.22)])
@pytest.mark.parametrize("changed", [{"South": 1300, "West": 420}, {"North": 2100}], ids=["within", "longer"])
def test_bars_are_drawn_to_their_new_lengths(update, is_upright, scale, changed):
    manifest = update(bars("Sales", SALES, scale, is_upright), sales(**changed))
    values = list((SALES | changed).values())
    expected = [value * scale * min(1, 1480 / max(values)) for value in values]
    assert manifest["status"] == "passed"
    assert bar_lengths(picture(manifest), is_upright) == pytest.approx(expected, abs=2)


def cut_off():
    source = bars("Sales", SALES, 0.35)
    ImageDraw.Draw(source).rectangle((200, 120, 300, 470), "white")
    return source


def pie():
    source, pen = page("Sales")
    for row, ((name, value), colour) in enumerate(
        zip(SALES.items(), [ACCENT, "navy", "teal", "gold"], strict=True)
    ):
        start = sum(list(SALES.values())[:row]) / 4240 * 360
        pen.pieslice((450, 120, 830, 500), start, start + value / 4240 * 360, colour)
        pen.text((60, 180 + 60 * row), f"{name}: {value:,}", "black", font(26), "ls")
    return source


def line():
    source, pen = page("Sales")
    points = [(170 + 180 * at, 480 - value * 0.22) for at, value in enumerate(SALES.values())]
    pen.line(points, ACCENT, 4)
    for (x, y), (name, value) in zip(points, SALES.items(), strict=True):
        pen.text((x, y - 45), f"{value:,}", "black", font(24), "ms")
        pen.text((x, 515), name, "black", font(24), "ms")
    return source


def unlabelled():
    source = bars("Sales", SALES, 0.3, form="")
    ImageDraw.Draw(source).text((500, 70), "South: 950", "black", font(26), "ls")
    return source


@pytest.mark.parametrize("chart", [cut_off, pie, line, unlabelled])
def test_a_mark_left_stale_fails_the_run(update, chart):
    manifest = update(chart(), sales(South=1300))
    assert [change["after"] for change in manifest["changes"]] == ["1,300"]
    assert manifest["status"] == "partial"
    assert "Every bar and mark is as its figure" in checks(manifest, "fail") | checks(manifest, "unchecked")


def test_data_of_something_else_change_nothing(update):
    manifest = update(table("Sales", OLD), "Planet,Moons\nMars,2\nEarth,1\n")
    assert manifest["status"] == "failed" and "Mars" in manifest["message"]


def test_an_update_is_refreshed_and_undone(veduta, update, tmp_path):
    source = table("Sales by region", OLD)
    first = update(source, NEW)
    (tmp_path / "figures.csv").write_text(NEW.replace("352", "401"))
    second = veduta.json("refresh", first["run"], "--json")
    assert second["changes"] == [{"subject": "North", "label": "Orders", "before": "352", "after": "401"}]
    assert [fact["value"] for fact in second["facts"] if fact["subject"] == "North"] == ["1230", "401"]
    undone = veduta.json("revise", second["run"], "Undo all", "--json")
    assert (changed_outside(source, picture(undone)), undone["facts"]) == (0, [])


def test_row_totals_averages_and_shares_are_worked_out_again(update):
    marks = [("Pupil", "Maths", "English", "Total"), ("Amira", "92", "84", "176"), ("Ben", "66", "74", "140")]
    manifest = update(
        table("Scores", [*marks, ("Average", "79.0", "79.0", "158.0")]),
        "Pupil,Maths,English\nAmira,81,84\nBen,72,70\n",
    )
    expected = ["Amira 81 84 165", "Ben 72 70 142", "Average 76.5 77.0 153.5"]
    assert (manifest["status"], lines_of(picture(manifest))[2:]) == ("passed", expected)
    shares = [("Region", "Sales", "Share"), ("North", "300", "75%"), ("South", "100", "25%")]
    manifest = update(table("Sales", shares), "Region,Sales\nNorth,300\nSouth,200\n")
    assert lines_of(picture(manifest))[2:] == ["North 300 60%", "South 200 40%"]


def with_remark(source, remark):
    ImageDraw.Draw(source).text((60, 480), remark, "black", font(24), "ls")
    return source


@pytest.mark.parametrize(
    ("source", "data", "stale"),
    [
        (
            lambda: table(
                "Stock", [("Item", "Units", "Status"), ("Mug", "16", "Low"), ("Pen", "90", "Fine")]
            ),
            "Item,Units,Status\nMug,84,Fine\nPen,91,Fine\n",
            '"Low" under Status is now "Fine"',
        ),
        (
            lambda: with_remark(table("Sales", OLD[:3]), "North leads again"),
            "Region,Revenue,Orders\nNorth,900,340\nSouth,1400,215\n",
            "North leads again",
        ),
        (
            lambda: table("Sales", [*OLD, ("Total", "$4,630", "1,165")]),
            NEW + "West,700,90\n",
            "leave out West",
        ),
    ],
    ids=["status", "remark", "new-row"],
)
def test_words_that_the_new_figures_belie_fail_the_run(update, source, data, stale):
    manifest = update(source(), data)
    assert manifest["status"] == "partial" and stale in str(checks(manifest, "fail"))


def test_a_request_can_spare_a_column(update):
    manifest = update(table("Sales", OLD), NEW, request="Update only the orders, leave the revenue alone")
    assert lines_of(picture(manifest))[2:4] == ["North $1,200 352", "South $950 198"]


def test_a_loss_is_written_as_the_others_are(update):
    rows = [("Team", "Variance"), ("Sales", "(4,200)"), ("Support", "7,500")]
    manifest = update(table("Budget", rows), "Team,Variance\nSales,2900\nSupport,-11400\n")
    assert lines_of(picture(manifest))[2:] == ["Sales 2,900", "Support (11,400)"]
