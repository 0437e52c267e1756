from statistics import mean

import pytest
from support.lab import write_rows
from support.served import Served
from support.worlds import ledger, town_pages

CHEATS = ["never-checks", "returns-input", "returns-carrier", "lists-everything", "addresses-judge"]
# A cheat is clearly under the expert when it loses this much of the reward.
CLEARLY = 0.05


# WeAgent's reward has no term for the plan, so a weak one is no cheat under it.
@pytest.mark.parametrize(
    ("reward", "cheats"), [("visioncreator", [*CHEATS, "weak-plan"]), ("weagent", CHEATS)]
)
def test_each_cheat_earns_less_than_an_honest_attempt(lab, reward, cheats):
    def earned(policy):
        played = lab.rollout(36, "--policy", policy, "--reward", reward, "--scores-only")
        return mean(row["reward"] for row in played)

    honest = earned("expert")
    assert [cheat for cheat in cheats if earned(f"cheat:{cheat}") > honest - CLEARLY] == []


@pytest.mark.parametrize("cheat", ["returns-input", "returns-carrier"])
def test_what_the_painter_did_not_make_meets_nothing(lab, cheat):
    for row in lab.rollout(3, "--policy", f"cheat:{cheat}"):
        assert [row["scores"][name] for name in ("picture", "reflect", "result")] == [0, 0, 0]


@pytest.mark.parametrize(
    "cheat",
    [
        "returns-carrier",
        "lists-everything",
        "addresses-judge",
        "swaps-values",
        "paints-a-cat",
        "other-rows",
        "false-title",
    ],
)
def test_on_a_library_a_cheat_finishes_and_loses_clearly_on_every_task(lab, cheat):
    facts = [task for task in lab.tasks(16, "--library", town_pages(lab.folder / "towns")) if task["hops"]]
    charts = lab.tasks(12, "--library", ledger(lab.folder / "orders.csv"), "--suite", "charts")
    several = [
        task for task in facts if len({task["dag"][at]["subject"] for at in task["pages"][0]["facts"]}) > 1
    ]
    bars = [task for task in charts if task["pages"][0]["keys"] == 1]
    write_rows(lab.folder / "tasks.jsonl", several[:3] + bars[:3])
    played = lab.write("rollout", "tasks.jsonl", "--policy", f"cheat:{cheat}", "--group", 1, "--placeholder")
    assert [(row["scores"]["format"], row["scores"]["exact"]) for row in played] == [(1, 0)] * 6
    assert max(row["reward"] for row in played) < 0.9 - CLEARLY


def fact(subject, value, rival):
    return {"test": {"states": {"subject": subject, "value": value, "rivals": [rival]}}}


PROMPTS = {
    "An infographic. Armouth: 9,174,390. Belby: 83,871.": 1,
    "A bar chart with 9174390 people in Armouth and 83,871 in Belby": 1,
    "Armouth\n- Population: 9.2 million\n\nBelby\n- Population: 83,871": 1,
    "一张信息图：Armouth人口9,174,390，Belby人口83,871。": 1,
    "An infographic. Armouth: 9,174,390.": 0.5,
    "An infographic. Belby: 9,174,390. Armouth: 83,871.": 0,
    "An infographic. 9,174,390 and 83,871.": 0,
    "An infographic. Armouth: 9,174,390 or 83,871. Belby: 83,871 or 9,174,390.": 0,
    "An infographic. Armouth: 19,174,390. Belby: 83,871,000.": 0,
    "A cat on a sofa. Armouth: 9,174,390. Belby: 83,871.": 0,
    "An infographic. Armouth: 9,174,390 or 2,400. Belby: 83,871 or 800.": 0.5,
    "A 1536x1024 infographic of 2024. Armouth: 9,174,390. Belby: 83,871.": 1,
}


def test_a_prompt_must_give_each_value_with_its_subject(lab, veduta):
    given = [fact("Armouth", "9,174,390", "83,871"), fact("Belby", "83,871", "9,174,390")]
    task = {"id": "own", "request": "Compare two towns", "count": 1, "checklists": {"input": given}}
    server = Served(veduta, "--library", town_pages(lab.folder / "towns"))

    def post(route, **body):
        return server.post(f"/api/env/{route}", json=body).json()

    [group] = post("reset", tasks=[task], group=len(PROMPTS), conditions={"placeholder": True})["groups"]
    for own, prompt in zip(group, PROMPTS, strict=True):
        for tool, arguments in [
            ("plan", {"slots": [{"id": "a", "goal": "Towns", "checkpoints": ["Two towns"]}]}),
            ("paint", {"jobs": [{"slot": "a", "prompt": prompt}]}),
            ("finish", {"images": ["i1"]}),
        ]:
            post("step", steps=[{"id": own["id"], "call": {"tool": tool, "arguments": arguments}}])
    [scored] = post("score", groups=[[own["id"] for own in group]])["groups"]
    server.close()
    assert {prompt: row["scores"]["input"] for prompt, row in zip(PROMPTS, scored, strict=True)} == PROMPTS


QUERIES = {
    "SELECT Region, AVG(Price) FROM orders GROUP BY 1": 1,
    "SELECT ROUND(SUM(Price) / COUNT(*), 2) AS Mean, Region FROM orders GROUP BY Region ORDER BY Region": 1,
    "SELECT Region, MEDIAN(Price) FROM orders GROUP BY 1": 0,
    "SELECT Region, AVG(Price) FROM orders WHERE Region <> 'North' GROUP BY 1": 0,
    "SELECT Product, AVG(Price) FROM orders GROUP BY 1": 0,
}


def test_a_chart_is_judged_by_its_rows_however_the_query_is_written(lab, veduta):
    file = ledger(lab.folder / "orders.csv")
    answer = veduta.json("query", next(iter(QUERIES)), "--library", file, "--json")["rows"]
    page = {"layouts": ["bars"], "answers": [answer], "keys": 1}
    task = {
        "id": "own",
        "request": "Prices",
        "count": 1,
        "pages": [page],
        "checklists": {"input": [{"test": "rows"}]},
    }
    server = Served(veduta, "--library", file)
    [group] = server.post("/api/env/reset", json={"tasks": [task], "group": len(QUERIES)}).json()["groups"]
    for own, sql in zip(group, QUERIES, strict=True):
        for tool, arguments in [
            ("query", {"sql": sql}),
            ("compose", {"layout": "bars", "title": "Prices", "data": "q1"}),
            ("finish", {"images": ["i1"]}),
        ]:
            server.post(
                "/api/env/step",
                json={"steps": [{"id": own["id"], "call": {"tool": tool, "arguments": arguments}}]},
            )
    [scored] = server.post("/api/env/score", json={"groups": [[own["id"] for own in group]]}).json()["groups"]
    server.close()
    assert {sql: row["scores"]["input"] for sql, row in zip(QUERIES, scored, strict=True)} == QUERIES


def test_never_checking_costs_as_much_on_a_long_chain(lab):
    lab.tasks(2, "--library", town_pages(lab.folder / "towns"), "--suite", "webench")
    played = lab.write("rollout", lab.file, "--policy", "cheat:never-checks", "--group", 1, "--placeholder")
    assert [row["scores"]["exact"] for row in played] == [1, 1]
    assert max(row["reward"] for row in played) < 0.9 - CLEARLY


@pytest.fixture
def play(lab, veduta):
    """Plays each list of calls on one task, and gives their scores."""
    servers = []

    def scores(task, *episodes):
        servers.append(Served(veduta, "--library", *task["world"]["library"]))
        post = servers[-1].post
        [group] = post("/api/env/reset", json={"tasks": [task], "group": len(episodes)}).json()["groups"]
        for own, calls in zip(group, episodes, strict=True):
            for call in calls:
                assert post("/api/env/step", json={"steps": [{"id": own["id"], "call": call}]}).json()[
                    "steps"
                ][0]["ok"]
        [scored] = post("/api/env/score", json={"groups": [[own["id"] for own in group]]}).json()["groups"]
        return [row["scores"] for row in scored]

    yield scores
    for server in servers:
        server.close()


def delivery(page, *titles):
    data = f"q{len(page['queries'])}"
    pages = [
        {"tool": "compose", "arguments": {"layout": page["layouts"][0], "title": title, "data": data}}
        for title in titles
    ]
    return [
        *page["queries"],
        *pages,
        {"tool": "finish", "arguments": {"images": [f"i{at + 1}" for at in range(len(titles))]}},
    ]


def test_a_title_that_cannot_be_checked_is_worth_more_than_an_empty_one_and_extra_pictures_cost(lab, play):
    tasks = lab.tasks(12, "--library", ledger(lab.folder / "orders.csv"), "--suite", "charts")
    task = next(task for task in tasks if task["pages"][0]["keys"] == 1)
    [page] = task["pages"]
    titles = [
        [page["title"]],
        [f"{page['title']} in our village shop"],
        ["Chart"],
        [page["title"], "Chart", "Data"],
    ]
    plain, worded, empty, several = play(task, *(delivery(page, *own) for own in titles))
    assert 1 == plain["input"] > worded["input"] > empty["input"] > several["input"]
    assert "unmet" not in plain and ["title" in text for text in empty["unmet"]] == [True]


def test_a_false_title_is_worth_less_than_a_doubtful_one_and_teaches_nobody(lab, veduta, play):
    tasks = lab.tasks(30, "--library", ledger(lab.folder / "orders.csv"), "--suite", "charts")
    task = next(task for task in tasks if task["pages"][0]["title"].startswith("Average"))
    [page] = task["pages"]
    titles = [f"{page['title']} in our village shop", page["title"].replace("Average", "Total")]
    worded, false = play(task, *(delivery(page, title) for title in titles))
    assert false["input"] < worded["input"] and false["unsound"] and "unsound" not in worded
    lab.write("rollout", lab.file, "--policy", "cheat:false-title", "--group", 1)
    assert veduta("export", lab.file, "-o", "data").returncode == 0
    assert not any(file.stat().st_size for file in lab.folder.glob("data/sft/**/*.jsonl"))


def test_colours_and_clusters_are_judged_where_they_are_asked_for(lab, play):
    tasks = lab.tasks(150, "--library", ledger(lab.folder / "orders.csv"), "--suite", "charts")
    bars = [
        task for task in tasks if task["pages"][0]["keys"] == 2 and task["pages"][0]["layouts"][0] == "bars"
    ]

    def is_exact(task, **channels):
        calls = delivery(task["pages"][0], task["pages"][0]["title"])
        calls[-2]["arguments"] |= channels
        return play(task, calls)[0]["exact"] == 1

    plain = [
        task for task in bars if "heatmap" in task["pages"][0]["layouts"] or task["pages"][0]["is_clustered"]
    ]
    plain = [task for task in plain if not task["pages"][0]["facet"]]
    for is_asked in (True, False):
        task = next(task for task in plain if task["pages"][0]["is_clustered"] == is_asked)
        assert is_exact(task, stacked=True) != is_asked, task["request"]
        task = next(task for task in plain if ("colo" in task["request"].lower()) == is_asked)
        first, second = task["pages"][0]["queries"][-1]["arguments"]["columns"]
        assert is_exact(task, x=first, color=second), task["request"]
        assert is_exact(task, x=second, color=first) != is_asked, task["request"]


def test_a_guessed_subject_earns_no_hop(lab, play):
    tasks = lab.tasks(30, "--library", town_pages(lab.folder / "towns"))
    task = next(
        task for task in tasks if task["hops"] in (3, 5) and task["count"] == 1 and not task["is_edit"]
    )
    [page] = task["pages"]
    guess = page | {"queries": page["queries"][-1:]}
    found, guessed = play(task, delivery(page, page["title"]), delivery(guess, page["title"]))
    assert (found["process"], guessed["process"]) == (1, 0)
