import json
import re
from collections import Counter

import pytest
from support.lab import Model
from support.program import SOLAR_SYSTEM
from support.research import configure
from support.wikimedia import Wikimedia

SOURCES = pytest.mark.parametrize("source", [["--sim"], ["--library", SOLAR_SYSTEM]], ids=["sim", "library"])


def subjects(tasks, split):
    return {subject for task in tasks if task["split"] == split for subject in task["subjects"]}


@SOURCES
def test_the_seed_decides_the_tasks(lab, source):
    first, again, other = (lab.tasks(2, *source, "--seed", seed) for seed in (1, 1, 2))
    assert first == again != other


@SOURCES
def test_held_out_tasks_share_no_subject_with_training_ones_of_any_seed(lab, source):
    tasks = [task for seed in (1, 2) for task in lab.tasks(10, *source, "--seed", seed)]
    train, held_out = subjects(tasks, "train"), subjects(tasks, "held_out")
    assert train and held_out and not train & held_out


def test_a_chain_is_as_deep_as_it_says_and_gives_no_link_away(lab):
    tasks = lab.tasks(36, "--sim")
    assert {task["hops"] for task in tasks} == {1, 2, 3, 4, 5, 6}
    for task in tasks:
        dag = task["dag"]
        assert len(dag) == task["hops"]
        assert [hop["answer"] for hop in dag[:-1]] == [hop["subject"] for hop in dag[1:]]
        assert [name for name in task["subjects"] if name in task["request"]] == [dag[0]["subject"]]
        assert all(task["checklists"][layer] for layer in ("process", "input", "picture"))


def test_webench_has_the_papers_balance(lab):
    tasks = lab.tasks(300, "--sim", "--suite", "webench")
    assert len({task["id"] for task in tasks}) == lab.summary["held_out"] == 300
    assert list(Counter((task["is_edit"], task["language"]) for task in tasks).values()) == [75] * 4
    domains = Counter(task["domain"] for task in tasks)
    assert len(domains) == 8 and max(domains.values()) - min(domains.values()) <= 4
    assert sum(task["hops"] >= 5 for task in tasks) == 282
    assert sum(len(task["inputs"]) > 1 for task in tasks) == 103


def test_vcr_has_three_equal_groups(lab):
    tasks = lab.tasks(30, "--sim", "--suite", "vcr")
    kinds = Counter((task["is_edit"], task["count"] > 1) for task in tasks)
    assert kinds == {(False, False): 10, (False, True): 10, (True, False): 10}


def test_a_librarys_answers_stand_in_its_files_and_builtin_finds_them(lab):
    text = "".join(path.read_text() for path in SOLAR_SYSTEM.glob("*.*"))
    tasks = lab.tasks(2, "--library", SOLAR_SYSTEM, "--suite", "easy")
    assert all(hop["answer"] in text for task in tasks for hop in task["dag"])
    played = lab.write("rollout", lab.file, "--group", 1)
    assert [(row["simulated"], row["scores"]["facts"]) for row in played] == [(False, 1)] * 2


def test_a_source_that_runs_out_says_so(lab, veduta):
    (lab.folder / "shops").mkdir()
    (lab.folder / "shops" / "shops.csv").write_text("Shop,Revenue\nAlder,120\nBirch,340\nCedar,275\n")
    done = veduta("tasks", "--library", "shops", "--count", 50, "-o", "tasks.jsonl")
    assert done.returncode != 0 and "no more than" in done.stderr


def test_tasks_come_from_wikidata(lab, veduta, serve):
    sites = Wikimedia(serve)
    veduta.env |= sites.variables
    configure(veduta, allow=[sites.thumbnails.url])
    about = ["--about", "shares border with, population, area"]
    tasks = lab.tasks(2, "--wikidata", "Austria", *about, "--suite", "easy")
    assert {task["world"] for task in tasks} == {"open"}
    assert subjects(tasks, "train") <= {"Austria", "Germany", "Italy", "Slovenia", "Vienna"}
    assert not sites.breaches


def writer(serve, request):
    item = {"text": "It is in pastel colours", "dimension": "instruction", "picture": 0}

    def answer(question):
        look_ups = re.findall(r"(?m)^- (.*?), .*?: (.*)", question.text)
        subjects = " and ".join(dict.fromkeys(subject for subject, _ in look_ups))
        words = request.format(subject=subjects, answer=look_ups[0][1])
        return (
            f"```json\n{json.dumps({'request': words, 'process': [], 'input': [], 'picture': [item]})}\n```"
        )

    return Model(serve, answer)


def test_a_writer_words_the_task_and_the_facts_stay(lab, serve):
    [plain] = lab.tasks(1, "--library", SOLAR_SYSTEM)
    model = writer(serve, "A pastel card on {subject}, please")
    [task] = lab.tasks(1, "--library", SOLAR_SYSTEM, "--writer", model.spec)
    assert task["request"].startswith("A pastel card") and "model" in task["written_by"]
    assert task["dag"] == plain["dag"]
    assert task["checklists"]["picture"][:-1] == plain["checklists"]["picture"]


@pytest.mark.parametrize("words", ["Show that {subject} has {answer}", "A card, please"])
def test_a_writer_that_gives_the_answer_away_or_loses_the_subject_is_refused(lab, veduta, serve, words):
    done = veduta("tasks", "--library", SOLAR_SYSTEM, "--writer", writer(serve, words).spec, "-o", "t.jsonl")
    assert done.returncode != 0 and "unusable" in done.stderr
    assert (lab.folder / "t.jsonl").read_text() == ""


def test_a_family_differs_only_in_its_later_pictures_and_shares_its_first_draft(lab):
    tasks = lab.tasks(6, "--sim", "--suite", "nested")
    assert [task["count"] for task in tasks] == [1, 2, 3] * 2
    played = lab.write("rollout", lab.file, "--group", 1, "--noise", "all=3")
    drafts = [
        next(own["raw"] for own in row["record"]["events"] if own["event"] == "drafted") for row in played
    ]
    assert len({*drafts[:3]}) == len({*drafts[3:]}) == 1 and drafts[0] != drafts[3]
