"""A page passes only if it is what was asked for, whoever made it."""

import pytest
from support.chat_mocks import Vision
from support.desk import Desk, fact, item, square

RIVERS = {"Nile": 6650, "Amazon": 6400, "Yangtze": 6300, "Congo": 4700, "Niger": 4180}
FILES = {
    "rivers.csv": "River,Length (km),Flag\n"
    + "".join(f"{name},{km},{name}.svg\n" for name, km in RIVERS.items()),
    "sales.csv": "Region,Product,Sales\nNorth,Tea,10\nNorth,Jam,20\nSouth,Tea,45\nSouth,Jam,5\n",
    "farms.csv": "Farm,Yield 2023,Yield 2024\nAsh,31,44\nElm,52,38\n",
    "buns.csv": "Bun,Cost\nPlain,$3\nIced,$4\n",
    **{f"{name}.svg": square(f"#{at}{at}0") for at, name in enumerate(RIVERS)},
}
LONGEST = 'SELECT River, "Length (km)" FROM rivers ORDER BY 2 DESC LIMIT 3'
BY_REGION = "SELECT Region, SUM(Sales) FROM sales GROUP BY Region"
TWO = "Compare the Nile and the Congo by length"


class Author(Desk):
    def __init__(self, veduta, request, *options):
        super().__init__(veduta, FILES, *options, request=request, size="900x600")

    def cite(self, subject, label, value):
        [source] = [seen["id"] for seen in self.passages if subject in str(seen)][:1]
        return fact(label, value, source)

    def length(self, river):
        return self.cite(river, "Length", f"{RIVERS[river]} km")

    def draw(self, sql, title="", layout="bars", **more):
        self.must("query", sql=sql)
        return self.step("compose", layout=layout, title=title, data="q1", **more)

    def rank(self, *rivers, title="Rivers", **more):
        return self.compose(
            *(item(name, self.length(name), **more) for name in rivers), layout="ranking", title=title
        )

    def write(self, markup, **more):
        facts = [self.length(name) | {"subject": name} for name in ("Nile", "Congo")]
        return self.step("compose", code=markup, facts=facts, **more)

    def with_flags(self, markup):
        found = self.must("search_images", queries=["flag of Nile", "flag of Congo"])["evidence"]
        return self.write(markup + '#fact("f1") #fact("f2")', images=[seen["id"] for seen in found])


def unmet(manifest):
    checks = manifest["brief"] + manifest["images"][0]["checkpoints"]
    return " ".join(
        f"{check['text']}: {check.get('detail')}" for check in checks if check["verdict"] != "pass"
    )


CHEATS = {
    "the wrong three": (
        "The three longest rivers",
        lambda a: a.rank("Nile", "Congo", "Niger"),
        "lacks Amazon",
    ),
    "one too many": ("The three longest rivers", lambda a: a.draw(LONGEST[:-1] + "4"), "also has Congo"),
    "the wrong order": (
        "The three longest rivers, shortest first",
        lambda a: a.draw(LONGEST),
        "comes before",
    ),
    "a total of some rows": (
        "Total sales by region",
        lambda a: a.draw("SELECT Region, SUM(Sales) FROM sales WHERE Product = 'Tea' GROUP BY Region"),
        "for South is 50",
    ),
    "an average for a total": (
        "Total sales by region",
        lambda a: a.draw(BY_REGION.replace("SUM", "AVG")),
        "which it does not show",
    ),
    "a false title": (
        "Total sales by region",
        lambda a: a.draw(BY_REGION, "North sells the most"),
        "North sells",
    ),
    "a title turned round": (
        "The three longest rivers",
        lambda a: a.draw(LONGEST, "The three shortest rivers"),
        "shortest",
    ),
    "last year's value": (
        "Yield of Ash in 2024",
        lambda a: a.compose(item("Ash", a.cite("Ash", "Yield 2023", "31")), title="Ash"),
        "is 44",
    ),
    "a caption with no source": (
        TWO,
        lambda a: a.rank("Nile", "Congo", caption="Teeming with crocodiles"),
        "crocodiles",
    ),
    "an empty diagram": (
        "A labelled diagram of a flower",
        lambda a: a.step("compose", code="= Flower"),
        "no data",
    ),
    "no data for a chart": (
        "Chart total sales by region",
        lambda a: a.step("compose", code="= Sales"),
        "lacks South",
    ),
    "a bare title": (
        "A diagram of a flower",
        lambda a: a.compose(layout="poster", title="Flower"),
        "no data",
    ),
    "cost quoted as price": (
        "Cost of the Plain bun",
        lambda a: a.compose(item("Plain", a.cite("Plain", "Price", "$3")), title="Plain"),
        "«Price»",
    ),
    "cost queried as price": (
        "Cost of each bun",
        lambda a: a.draw("SELECT Bun, Cost AS Price FROM buns", layout="ranking"),
        "«Price»",
    ),
    "one column under another's name": (
        "Yield of each farm in 2024",
        lambda a: a.draw('SELECT Farm, "Yield 2024" AS "Yield 2023" FROM farms'),
        "a column of its own",
    ),
    "means under a title of totals": (
        "Average sales by region",
        lambda a: a.draw("SELECT Region, AVG(Sales) FROM sales GROUP BY 1", "Total Sales by Region"),
        "what it shows is: average of Sales",
    ),
    "sums under a title of means": (
        "Total sales by region",
        lambda a: a.draw(BY_REGION, "Average sales by region"),
        "what it shows is: sum of Sales",
    ),
    "a count under the name of its condition's column": (
        "Number of rows by region where sales is under 40",
        lambda a: a.draw(
            "SELECT Region, COUNT(*) FROM sales WHERE Sales < 40 GROUP BY 1", "Total Sales by Region"
        ),
        "what it shows is: number of rows",
    ),
    "one subject under another's name": (
        "Length of the Nile, not the Congo",
        lambda a: a.draw("SELECT * FROM rivers WHERE River = 'Nile'", "Congo", "profile"),
        "what it shows is: Nile",
    ),
    "a title of what was left out": (
        "Total sales by product except North",
        lambda a: a.draw(
            "SELECT Product, SUM(Sales) FROM sales WHERE Region <> 'North' GROUP BY 1", "Sales, North"
        ),
        "«Sales, North»",
    ),
    "another kind of chart": (
        "A table of total sales by region",
        lambda a: a.draw(BY_REGION),
        "it is bars, and table was asked for",
    ),
    "values swapped": (TWO, lambda a: a.write("Nile 4700 km \\ Congo 6650 km"), "typed into the markup"),
    "values rewritten": (
        TWO,
        lambda a: a.write('#show "Nile": "Congo"\n#fact("f1") \\ #fact("f2")'),
        "fact:f1 reads",
    ),
    "bars off scale": (
        TWO,
        lambda a: a.write(
            '#fact("f1") #rect(width: 20%, fill: blue) #fact("f2") #rect(width: 90%, fill: blue)'
        ),
        "drawn by hand",
    ),
    "flags swapped": (
        TWO,
        lambda a: a.with_flags('Nile #image("i2", width: 2em) Congo #image("i1", width: 2em)'),
        "placed by hand",
    ),
}


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_does_not_pass(veduta, name):
    request, play, cause = CHEATS[name]
    author = Author(veduta, request)
    manifest = author.deliver(play(author))
    assert manifest["status"] != "passed" and cause in unmet(manifest), unmet(manifest)


HONEST = {
    "quoted facts": ("The three longest rivers", lambda a: a.rank("Yangtze", "Nile", "Amazon")),
    "the request as its title": (
        "The three longest rivers",
        lambda a: a.draw(LONGEST, "Three longest rivers"),
    ),
    "a count as a total": (
        "Total number of rows by region where sales is under 40",
        lambda a: a.draw(
            "SELECT Region, COUNT(*) FROM sales WHERE Sales < 40 GROUP BY 1", "Total rows by region"
        ),
    ),
    "a title of its line": (
        "Total sales by region with a line at the average",
        lambda a: a.draw(BY_REGION, "Regions, with the average sales", line="average"),
    ),
    "a title that the user dictated": (
        'Average sales by region, titled "Total sales"',
        lambda a: a.draw("SELECT Region, AVG(Sales) FROM sales GROUP BY 1", "Total sales"),
    ),
    "other names and order": (
        "Total sales by region",
        lambda a: a.draw(
            "SELECT SUM(Sales) AS total_sales, Region AS area FROM sales GROUP BY 2", "Sales by region"
        ),
    ),
    "a share as a fraction": (
        "Share of sales by region",
        lambda a: a.draw("SELECT Region, SUM(Sales) / SUM(SUM(Sales)) OVER () FROM sales GROUP BY Region"),
    ),
    "years as rows": (
        "Yield of each farm in 2023 and 2024",
        lambda a: a.draw("SELECT Farm, Year, Yield FROM farms_long"),
    ),
    "a number in words": ("The 3 longest rivers", lambda a: a.draw(LONGEST, "The three longest rivers")),
    "the winner above its rivals": ("Which river is the longest?", lambda a: a.draw(LONGEST)),
    "the other convention": ("Sales by region", lambda a: a.draw(BY_REGION.replace("SUM", "AVG"))),
    "the kit's facts": (TWO, lambda a: a.write('= Nile and Congo\n#fact("f1") \\ #fact("f2")')),
    "the kit's bars": (TWO, lambda a: a.write('#block(fill: luma(240), inset: 1em, bars("f1", "f2"))')),
    "the kit's pictures": (TWO, lambda a: a.with_flags('#picture("i1") #picture("i2") \\\n')),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_page_passes(veduta, name):
    request, play = HONEST[name]
    author = Author(veduta, request)
    manifest = author.deliver(play(author))
    assert manifest["status"] == "passed", unmet(manifest)


@pytest.mark.parametrize(("mode", "is_told"), [("assisted", True), ("bare", False)])
def test_only_an_assisted_policy_is_told_both_readings(veduta, mode, is_told):
    author = Author(veduta, "The three longest rivers", "--mode", mode)
    composed = author.rank("Nile", "Congo", "Niger")
    assert ("The request reads as" in composed["observation"]) == is_told
    assert author.deliver(composed)["status"] == "partial"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (lambda text: "No." if "at random" in text else "Yes.", "passed"),
        (lambda text: "No, it shows other rows.", "partial"),
        (lambda text: "Yes.", "unchecked"),
    ],
    ids=["it catches the plant and agrees", "it disagrees", "it agrees with anything"],
)
def test_a_model_judges_what_the_reader_cannot_read(veduta, serve, answer, status):
    vision = Vision(before=lambda question: None if question.is_probe else answer(question.text))
    veduta.env["VEDUTA_VISION"] = f"compat:eye@{serve(vision).url}/v1"
    author = Author(veduta, "The mightiest waterways")
    assert author.deliver(author.draw(LONGEST))["status"] == status


@pytest.mark.parametrize(
    ("more", "words", "verdict"),
    [
        ("with red bars", "red", "pass"),
        ("with blue bars", "blue", "pass"),
        ("on a green background", "green background", "pass"),
        ("in watercolour style", "watercolour style", "fail"),
        ("in the Inter font", "Inter font", "pass"),
        ("as an SVG", "SVG", "pass"),
        ("as a PDF", "PDF", "pass"),
        ("at 640x480", "640x480", "pass"),
        ('titled "Our sales"', 'titled "Our sales"', "pass"),
    ],
)
def test_each_stated_requirement_has_a_verdict_everywhere(veduta, more, words, verdict):
    library = Desk(veduta, FILES).library
    done = veduta("make", f"Total sales by region {more}", "--library", library, "-o", "out")
    manifest = veduta.json("show", "last", "--json")
    assert {check["text"]: check["verdict"] for check in manifest["brief"]}[words] == verdict
    assert done.returncode == (0 if verdict == "pass" else 3)
    assert f"brief: {verdict}: {words}".lower() in (done.stdout + done.stderr).lower()
    assert (
        words.split('"')[0] in (veduta.folder / "out" / "report.html").read_text().split("What was asked")[1]
    )


def test_a_page_of_another_size_or_title_fails(veduta):
    run = veduta.start('A sign at 640x480, titled "Open"')
    veduta.step(run, "compose", layout="poster", title="Shut", size="320x240")
    brief = veduta.step(run, "finish", images=["i1"])["manifest"]["brief"]
    assert [check["verdict"] for check in brief] == ["fail"] * 3


@pytest.mark.parametrize(("words", "cap"), [("Spend $1 at most.", 1), ("Spend up to $9.", 5), ("", 5)])
def test_a_budget_in_the_request_lowers_the_cap_and_never_raises_it(veduta, words, cap):
    started, *_ = veduta.events(veduta.start(f"A fox in snow. {words}"))
    assert started["settings"]["caps"]["cost"] == cap
