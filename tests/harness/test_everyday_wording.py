"""Conditions and follow-ups that are easy to drop without a word."""

import pytest

FILES = {
    "events.csv": "Event,Date\nFall of Rome,AD 476\nGreat Pyramid,c. 2560 BC\n"
    "Caesar killed,44 BC\nMarathon,490 BC\n",
    "runners.csv": "Name,Class,Lane,Time,Height\nAmy,7A,1,1:05,152 cm\nBen,7B,2,0:58,148 cm\n"
    "Cara,7A,2,1:12,160 cm\n",
    "rivers.csv": "River,Continent,Length (km)\nNile,Africa,6650\nCongo,Africa,4700\nNiger,Africa,4180\n"
    "Amazon,South America,6400\n",
    "朝代.csv": "朝代,建立时间,人口\n唐朝,618年,8000万\n秦朝,公元前221年,3000万\n"
    "清朝,1636年,4.3亿\n宋朝,960年,1.1亿\n",
}


@pytest.fixture
def ask(veduta):
    library = veduta.folder / "library"
    library.mkdir()
    for name, text in FILES.items():
        (library / name).write_text(text)
    return lambda request: veduta.make(request, "--library", library, "--size", "900x600")


def subjects(manifest):
    return list(dict.fromkeys(fact["subject"] for fact in manifest["facts"]))


def sheet(veduta, manifest):
    *_, carrier = (event for event in veduta.events(manifest["run"]) if event["event"] == "composed")
    return carrier["page"]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("Timeline of the events before 100 BC", ["Great Pyramid", "Marathon"]),
        ("Rank the runners in class 7A by height", ["Cara", "Amy"]),
        ("Compare the runners in class 7B by height", ["Ben"]),
        ("Rank the runners in lane 2 by height", ["Cara", "Ben"]),
        ("Rank the rivers longer than five thousand km", ["Nile", "Amazon"]),
        ("人口超过一亿的朝代，按人口排名", ["清朝", "宋朝"]),
        ("人口超过一亿两千万的朝代，按人口排名", ["清朝"]),
        ("The two fastest runners", ["Ben", "Amy"]),
        ("按时间顺序做一张朝代时间轴", ["秦朝", "唐朝", "宋朝", "清朝"]),
    ],
)
def test_a_condition_selects_its_subjects(ask, asked, expected):
    manifest = ask(asked)
    assert (manifest["status"], subjects(manifest)) == ("passed", expected), manifest["message"]


def test_the_top_of_a_time_is_left_to_the_user(ask):
    manifest = ask("Top 2 runners by time")
    assert manifest["status"] == "partial" and "shortest or the longest" in manifest["message"]


def test_an_unknown_class_is_not_dropped(ask):
    assert ask("Rank the runners in class 7C by height")["status"] != "passed"


def test_follow_ups_add_a_subject_reword_the_title_and_darken_the_page(veduta, ask):
    manifest = ask("The two longest rivers in Africa")
    for follow_up in ["add Amazon", 'Call it "Big rivers"', 'Change "Big" to "Long"', "make it dark"]:
        manifest = veduta.json("revise", manifest["run"], follow_up, "--json")
        assert (manifest["status"], subjects(manifest)) == ("passed", ["Nile", "Amazon", "Congo"]), follow_up
    spec = sheet(veduta, manifest)
    assert (spec["title"], spec["theme"]) == ("Long rivers", "dark")


@pytest.mark.shared_data
def test_a_qualifier_in_brackets_belongs_to_its_attribute(veduta, countries):
    manifest = veduta.make("Compare Croatia and Serbia by median age (male)", "--library", countries)
    assert {fact["label"] for fact in manifest["facts"]} == {"Median age male"}


@pytest.mark.shared_data
@pytest.mark.parametrize(
    "asked",
    [
        "Make a fact sheet of the area of the border countries of the border countries of Brunei",
        "做一张资料卡，列出Brunei的border countries的border countries的面积",
    ],
)
def test_links_are_followed_to_any_depth(veduta, countries, asked):
    manifest = veduta.make(asked, "--library", countries)
    assert (manifest["status"], set(subjects(manifest))) == ("passed", {"Brunei", "Indonesia", "Thailand"})


def test_a_request_that_opens_with_compare_does_not_name_a_comparative_column(veduta, tmp_path):
    (tmp_path / "lands.csv").write_text(
        "Name,Area,Area - comparative\nArden,10,small\nBrill,20,large\nCorby,5,tiny"
    )
    [block] = veduta.make("Compare the area of Arden and Brill", "--library", "lands.csv")["images"][0][
        "blocks"
    ]
    assert "comparative" not in block["query"]


def test_a_shops_name_does_not_make_its_sales_the_goods(veduta, tmp_path):
    rows = [
        "2026-01-05,苹果,240",
        "2026-01-06,草莓,300",
        "2026-01-07,苹果,200",
        "2026-01-08,草莓,10",
        "2026-01-09,苹果,5",
    ]
    (tmp_path / "水果店.csv").write_text("\n".join(["日期,商品,销售额", *rows]))
    made = veduta.make("哪些水果销售额最高", "--library", "水果店.csv")
    assert made["status"] != "passed" or "SUM" in made["images"][0]["blocks"][0]["query"]
    assert veduta.make("水果店各商品的销售额", "--library", "水果店.csv")["status"] == "passed"


@pytest.mark.parametrize("asked", ["total area of each", "Compare Arden and Brill by total area"])
def test_total_does_not_lead_to_a_longer_name_or_sum_what_is_asked_of_each(veduta, tmp_path, asked):
    rows = ["Town,Area,Total parks and regional trails", "Arden,40,2", "Brill,25,3"]
    (tmp_path / "towns.csv").write_text("\n".join(rows))
    made = veduta.make(asked, "--library", "towns.csv")
    assert {(fact["subject"], fact["value"]) for fact in made["facts"]} == {("Arden", "40"), ("Brill", "25")}


@pytest.mark.parametrize(
    ("follow_up", "title"),
    [
        ("remove Niger", "Total Length by Continent (without Niger)"),
        ("top 2", "Total Length by Continent: the highest 2"),
    ],
)
def test_a_title_says_what_a_follow_up_left_out(veduta, ask, follow_up, title):
    manifest = veduta.json("revise", ask("total length by continent")["run"], follow_up, "--json")
    assert (manifest["status"], sheet(veduta, manifest)["title"]) == ("passed", title)
