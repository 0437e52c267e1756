"""A task is not drawn where its key would be meaningless, or one of two fair readings."""

import random

from support.worlds import NAMES


def queries(tasks):
    return [(task, page["queries"][-1]["arguments"]) for task in tasks for page in task["pages"]]


def charts(lab, text, count=25):
    (lab.folder / "table.csv").write_text(text)
    return queries(lab.tasks(count, "--library", lab.folder / "table.csv", "--suite", "charts"))


def test_namesakes_are_no_group_and_places_no_measure(lab):
    dice = random.Random(0)
    rows = [
        f"{name},{'ABC'[at % 3]},{dice.randint(30, 99)},{dice.randint(30, 99)},{at + 1}"
        for at, name in enumerate([*NAMES, NAMES[0]])
    ]
    for task, query in charts(lab, "\n".join(["Name,Class,Maths,History,Rank", *rows])):
        assert "Name" not in query.get("columns", []) and "Rank" not in str(query), task["request"]


def test_a_level_is_merged_over_years_only_in_words_that_say_how(lab):
    dice = random.Random(0)
    rows = [
        f"{name},{year},{dice.randint(10000, 90000)},{dice.randint(500, 990)}"
        for name in NAMES[:6]
        for year in range(2019, 2024)
    ]
    drawn = charts(lab, "\n".join(["City,Year,Population,Median rent", *rows]), 40)
    merged = [(task, query) for task, query in drawn if "Year" not in query.get("columns", [])]
    merged = [(task, query) for task, query in merged if query.get("summary", "COUNT(*)") != "COUNT(*)"]
    assert merged
    for task, query in merged:
        assert query["summary"] != "SUM(Population)" and len(task["pages"][0]["answers"]) == 1, task[
            "request"
        ]
    assert all(query.get("summary") != "MEDIAN(Median rent)" for _, query in drawn)


def test_a_second_kind_of_page_is_asked_about(lab):
    (folder := lab.folder / "wiki").mkdir()
    labs = ["Optics", "Marine", "Soil"]
    for at, name in enumerate(labs):
        (folder / f"{name}.md").write_text(
            f"# {name}\n\n- Budget: ${310 + 70 * at},000\n- Staff: {11 + at}\n"
        )
    for at, name in enumerate(NAMES[:9]):
        facts = f"- Lab: {labs[at % 3]}\n- Papers: {40 + 7 * at}\n- Talks: {9 + 2 * at}\n"
        (folder / f"{name}.md").write_text(f"# {name}\n\n{facts}")
    labels = {hop["label"] for task in lab.tasks(30, "--library", folder) for hop in task["dag"]}
    assert {"Lab", "Papers"} <= labels and labels & {"Budget", "Staff"}
