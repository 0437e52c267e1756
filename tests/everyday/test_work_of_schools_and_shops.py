"""Requests that once passed with the wrong picture, on files as schools and shops keep them."""

import csv
import datetime
from pathlib import Path

import pytest
from PIL import Image
from support.desk import write_library

DAYS = [datetime.date(2024, 1, 1) + datetime.timedelta(day) for day in range(70)]
FILES = {
    "till.csv": "Date,Time,Item,Sales\n"
    + "".join(f"{day},09:10:00,Tea,{day.month}\n{day},14:05:00,Bun,{10 * day.month}\n" for day in DAYS),
    "timetable.csv": "Time,Monday,Tuesday,Wednesday,Thursday,Friday\n"
    "Early,Art,,Maths,Music,Latin\nMiddle,Maths,Art,Latin,Art,\nLate,Music,Latin,Art,Maths,Art\n",
    "yeast.csv": "Sugar (g),Trial 1 (ml),Trial 2 (ml),Trial 3 (ml)\n0,1,2,3\n5,10,11,15\n20,30,31,29\n",
    "cooling.csv": "Time (min),Glass (°C),Steel (°C)\n0,90,90\n2,81,77\n5,70,61\n",
    "register.csv": "Date,Pupil,Status\n"
    + "".join(f"{day},Ida,{'Absent' if day.day < 3 else 'Present'}\n{day},Ola,Absent\n" for day in DAYS[:4]),
    "prices.csv": "Category,Item,Price,Cost\nHot,Tea,£2,£1\nHot,Cocoa,£3,£2\nCold,Cola,£4,£1\n",
    "stock.csv": "Product,In stock,Unit cost,Supplier\n"
    "Cups,100,£0.10,Ash\nLids,50,£0.20,Ash\nBeans,2,£15,Elm\n",
    "hours.csv": "Day,Open,Close\nMonday,Closed,\nTuesday,08:30,17:00\nWednesday,09:00,18:00\n",
    "orders.csv": "Name,Status,Total,Date,Lineitem name,Lineitem quantity\n"
    "#1,paid,9,2024-01-05,Tea,1\n#1,,,2024-01-05,Bun,2\n#1,,,2024-01-05,Jam,1\n"
    "#2,refunded,5,2024-01-09,Tea,4\n#2,,,2024-01-09,Bun,8\n#3,paid,2,2024-02-01,Bun,1\n",
    "items.csv": "Date,Item,Qty,Discounts\n2024-01-03,Latte,3,-$1.00\n2024-01-01,Latte,2,-$2.00\n"
    "2024-01-02,Bun,1,-$0.50\n2024-01-01,Bun,1,$0.00\n2024-01-01,Latte,1,$0.00\n",
    "marks.csv": "Student,Missing Assignments\nIda,0\nOla,2\nPer,1\n",
    "loans.csv": "id,Branch,Books\n" + "".join(f"{n},{'NS'[n % 2]}ide,{n}\n" for n in range(1, 41)),
}
DRAWN = [
    ("till", "sales by item last month", "Bun,580|Tea,58"),
    ("till", "sales by item this month", "Bun,300|Tea,30"),
    ("till", "sales by item last week", "Bun,210|Tea,21"),
    ("till", "what are my best sellers?", "Bun,1190|Tea,119"),
    ("till", "sales by hour of the day", "32400,119|50400,1190"),
    (
        "timetable",
        "Print my timetable",
        "Early,Art,,Maths,Music,Latin|Middle,Maths,Art,Latin,Art,|Late,Music,Latin,Art,Maths,Art",
    ),
    ("yeast", "Plot the mean of the three trials against sugar", "0,2|5,12|20,30"),
    ("yeast", "Total of Trial 1 and Trial 2 for each sugar", "0,3|5,21|20,61"),
    ("register", "How many days was each pupil absent?", "Ola,4|Ida,2"),
    ("prices", 'Our menu, titled "Today"', "Tea,Hot,2|Cocoa,Hot,3|Cola,Cold,4"),
    ("prices", "A price list", "Tea,Hot,2|Cocoa,Hot,3|Cola,Cold,4"),
    ("prices", "A table of item and price by category", "Tea,2,Hot|Cocoa,3,Hot|Cola,4,Cold"),
    ("stock", "Total value of stock by supplier", "Elm,30|Ash,20"),
    ("orders", "Number of orders by month", "2024-01,2|2024-02,1"),
    ("orders", "Lineitem quantity by product, excluding refunded orders", "Bun,3|Tea,1|Jam,1"),
    ("register", "Percent present by pupil", "Ida,50|Ola,0"),
    ("items", "How many lattes did we sell?", "6"),
    ("items", "Which items had the biggest discounts?", "Latte,-3|Bun,-0.5"),
    ("items", "qty by weekday", "Monday,4|Tuesday,1|Wednesday,3"),
    ("marks", "List the students with missing assignments", "Ola,2|Per,1"),
    ("loans", "total books by branch where id is over 37", "Nide,78|Side,39"),
]


def make(veduta, name, request):
    library = write_library(veduta.folder / "library", {f"{name}.csv": FILES[f"{name}.csv"]})
    return veduta.make(request, "--library", library, "--size", "800x600")


def drawn(manifest):
    [image] = manifest["images"]
    with open(
        Path(image["path"]).with_name(image["blocks"][0]["data"]), encoding="utf-8-sig", newline=""
    ) as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(("name", "request_", "rows"), DRAWN)
def test_the_rows_are_those_that_were_meant(veduta, name, request_, rows):
    manifest = make(veduta, name, request_)
    assert manifest["status"] == "passed", manifest["message"]
    assert [sorted(row) for row in drawn(manifest)[1:]] == [sorted(row.split(",")) for row in rows.split("|")]


def test_readings_over_a_measured_time_are_lines(veduta):
    manifest = make(veduta, "cooling", "Plot glass and steel against time")
    assert manifest["images"][0]["blocks"][0]["layout"] == "chart"
    assert sorted(int(row[-1]) for row in drawn(manifest)[1:]) == [61, 70, 77, 81, 90, 90]


def test_a_closed_day_is_no_part_of_the_header(veduta):
    header, monday, *_ = drawn(make(veduta, "hours", "A table of our hours"))
    assert (header[:2], len(header), monday[:2]) == (["Day", "Open"], 3, ["Monday", "Closed"])


@pytest.mark.parametrize(
    ("name", "request_", "said"),
    [
        ("orders", "total by lineitem name", "cannot be parted"),
        ("prices", "price by category from Hot to Cold", "not understood"),
        ("cooling", "scatter of glass against time with a line of best fit", "line of best fit"),
        ("till", "average sales where sales are over 900", "No row fits"),
    ],
)
def test_what_cannot_be_drawn_rightly_is_said(veduta, name, request_, said):
    manifest = make(veduta, name, request_)
    assert manifest["status"] in ("partial", "failed") and said in manifest["message"]


def test_a_poster_shows_the_photo_that_it_was_given(veduta):
    Image.new("RGB", (400, 300), "#c81e78").save(veduta.folder / "cake.png")
    manifest = veduta.make('A poster with this photo that says "New cake"', "-i", veduta.folder / "cake.png")
    colours = Image.open(manifest["images"][0]["path"]).convert("RGB").getcolors(1 << 24)
    assert max(count for count, colour in colours if colour == (200, 30, 120)) > 50_000


def test_the_words_beside_a_code_can_be_changed(veduta):
    veduta.make('A poster that says "Sale", "20% off tea", with a QR code for https://example.org')
    manifest = veduta.json("revise", "last", "Change 20% to 25%", "--json")
    assert manifest["status"] == "passed" and "25% off tea" in manifest["images"][0]["alt"]
