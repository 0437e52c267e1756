"""Tasks from a library: their keys, their range and their wording, and the expert on them."""

import json
import re
import tomllib
from collections import Counter

import duckdb
import pytest
from support.lab import rows, write_rows
from support.program import ROOT
from support.worlds import ledger, town_pages, towns

TOWNS = towns()


@pytest.fixture
def pages(lab):
    return town_pages(lab.folder / "towns")


def calls(row):
    return [event for event in row["record"]["events"] if event["event"] == "called"]


def test_each_hop_is_true_and_a_name_that_only_spells_a_page_is_no_link(lab, pages):
    tasks = lab.tasks(36, "--library", pages)
    assert set(lab.summary["by_kind"]) == {"chart", "comparison", "set", "storyboard", "update", "edit"}
    assert max(task["hops"] for task in tasks) >= 5
    for dag in (task["dag"] for task in tasks):
        for hop in dag:
            truth = TOWNS[hop["subject"]][hop["label"]]
            written = hop["answer"].replace(",", "").removesuffix(" km²")
            assert written in truth if hop["label"] == "Neighbours" else written == str(truth)
            earlier = [dag[at] for at in hop["after"]]
            if len(earlier) == 1:
                assert (earlier[0]["label"], earlier[0]["answer"]) == ("Neighbours", hop["subject"])
            elif earlier:
                figures = {own["subject"]: TOWNS[own["subject"]][own["label"]] for own in earlier}
                assert figures[hop["subject"]] in (max(figures.values()), min(figures.values()))


def test_a_charts_answer_is_what_another_engine_gives(lab):
    file = ledger(lab.folder / "orders.csv")
    tasks, checked = lab.tasks(60, "--library", file, "--suite", "charts"), 0
    assert len({task["pages"][0]["layouts"][0] for task in tasks}) >= 5
    for (page,) in (task["pages"] for task in tasks):
        query = page["queries"][0]["arguments"]
        if query.keys() == {"columns", "summary"} and "(" not in "".join(query["columns"]):
            sql = f"SELECT {', '.join(query['columns'])}, {query['summary']} FROM '{file}' GROUP BY ALL"
            expected = {tuple(keys): value for *keys, value in duckdb.sql(sql).fetchall()}
            assert {tuple(keys): value for *keys, value in page["answers"][0]} == pytest.approx(expected)
            checked += 1
    assert checked >= 10


def test_wording_varies(lab):
    tasks = lab.tasks(100, "--library", ledger(lab.folder / "orders.csv"), "--suite", "charts")
    assert len({" ".join(task["request"].lower().split()[:3]) for task in tasks}) >= 60
    assert not [
        task for task in tasks if re.search(r"[<{}|]| [,.?]| {2}", task["request"].replace("with ", ""))
    ]


def test_both_grammars_have_every_rule_that_code_or_a_template_names():
    english, chinese = (
        tomllib.loads((ROOT / "crates/veduta-lab/words" / name).read_text())["rules"]
        for name in ("english.toml", "chinese.toml")
    )
    assert {name for name in english if "." in name} == {name for name in chinese if "." in name}
    code = "".join(path.read_text() for path in (ROOT / "crates/veduta-lab/src").rglob("*.rs"))
    for rules in (english, chinese):
        named = set(re.findall(r"<([\w.]+)>", json.dumps(rules)))
        assert [name for name in named if name not in rules and f'"{name}"' not in code] == []


def test_a_chinese_request_has_no_english_but_names(lab, pages):
    chinese = [task for task in lab.tasks(24, "--library", pages) if task["language"] == "zh"]
    assert len(chinese) >= 10
    assert {word for task in chinese for word in re.findall("[A-Za-z]+", task["request"])} <= TOWNS.keys()
    own = lab.tasks(12, "--library", ledger(lab.folder / "订单.csv", chinese=True))
    assert not [task for task in own if re.search("[A-Za-z]", task["request"])]


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--placeholder"],
        ["--without", "query"],
        ["--placeholder", "--without", "query,compose,search_images"],
    ],
    ids=["pages", "painted", "by reading", "by prompts"],
)
def test_the_expert_gets_full_marks_with_whatever_tools_it_has(lab, pages, options):
    tasks = lab.tasks(24, "--library", pages)
    if "--without" in options:
        tasks = [
            task
            for task in tasks
            if task["hops"] and not (task["pages"][0]["has_pictures"] and len(options) > 2)
        ]
    write_rows(lab.folder / "tasks.jsonl", tasks)
    played = lab.write("rollout", "tasks.jsonl", "--policy", "expert", "--group", 1, *options)
    assert len(played) >= 8
    assert [task["request"] for task, row in zip(tasks, played, strict=True) if row["reward"] < 0.899] == []


@pytest.mark.parametrize("chinese", [False, True])
def test_the_expert_draws_every_chart(lab, chinese):
    tasks = lab.tasks(
        40, "--library", ledger(lab.folder / "orders.csv", chinese=chinese), "--suite", "charts"
    )
    played = lab.write("rollout", lab.file, "--policy", "expert", "--group", 1, "--scores-only")
    assert [
        task["request"] for task, row in zip(tasks, played, strict=True) if not row["scores"]["exact"]
    ] == []


def test_the_expert_reasons_in_the_papers_order_and_names_only_what_it_was_shown(lab, pages):
    tasks = [
        task for task in lab.tasks(12, "--library", pages, "--suite", "webench") if task["language"] == "en"
    ]
    write_rows(lab.folder / "tasks.jsonl", tasks)
    for row in lab.write("rollout", "tasks.jsonl", "--policy", "expert", "--group", 1, "--placeholder"):
        said = " ".join(call.get("reasoning", "") for call in calls(row))
        assert list(Counter(re.findall(r"(\w+):", said)))[:3] == ["Understand", "Think", "Plan"]
        assert said.index("Create:") < said.index("Reflect:")
        assert "query" not in {call["call"]["tool"] for call in calls(row)}
        shown = row["record"]["task"]["request"]
        for event in row["record"]["events"]:
            if event["event"] == "called":
                assert [name for name in TOWNS if name in json.dumps(event) and name not in shown] == []
            shown += event.get("text", "") if event["event"] == "observed" else ""


def test_a_collection_holds_out_whole_libraries_and_may_be_moved(lab):
    (lab.folder / "here").mkdir()
    for number in range(6):
        ledger(lab.folder / "here" / f"shop-{number}.csv", number)
    (lab.folder / "here" / "notes.txt").write_text("Nothing to chart.")
    tasks = [
        task
        for seed in (1, 2)
        for task in lab.tasks(20, "--collection", "here", "--suite", "charts", "--seed", seed)
    ]
    train, held_out = (
        {task["domain"] for task in tasks if task["split"] == split} for split in ("train", "held_out")
    )
    assert len(train) > len(held_out) > 0 and not train & held_out
    (lab.folder / "here").rename(lab.folder / "there")
    lab.write("rollout", lab.file, "--collection", "there", "--policy", "expert", "--group", 1)
    assert lab.summary["exact"] == 20


def test_a_policy_that_is_to_learn_is_told_only_the_tables_and_the_request(lab, veduta):
    [task] = lab.tasks(1, "--library", ledger(lab.folder / "orders.csv"), "--suite", "charts")
    lab.write("rollout", lab.file, "--policy", "expert", "--group", 1, "--learnt")
    veduta("export", lab.file, "-o", "out")
    [row] = rows(lab.folder / "out/sft/metadata.jsonl")
    tables, request, query, *rest = (message["content"][0]["text"] for message in row["messages"])
    assert (
        "tools" not in row and tables.startswith("Table orders") and request == f"Request: {task['request']}"
    )
    assert query.startswith("Understand:") and "\nquery({" in query
    assert len(rest) == 4 and "compose it" not in rest[0]
