"""The official `mcp` package, over stdio."""

import json
from pathlib import Path

import anyio
import jsonschema
import pytest
from mcp import Client, StdioServerParameters
from support.easel import SIZE, assert_only_the_hole_changed, data_url, mask, opened, pixels, scene
from support.program import SOLAR_SYSTEM
from support.served import MOONS, SHEET

pytestmark = pytest.mark.anyio

JOBS = {"make_picture", "edit_picture", "revise_picture", "get_job", "cancel_job", "start"}
STORY = "Panel 1: a fox wakes. Panel 2: the fox hunts."


@pytest.fixture
def connect(veduta, easel):
    def client(*options, **settings):
        arguments = ["mcp", "--no-web", *map(str, options)]
        program = StdioServerParameters(
            command=veduta.binary, args=arguments, env=veduta.env, cwd=veduta.folder
        )
        return Client(program, read_timeout_seconds=60, **settings)

    return client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    # A client that shows only text must see the same.
    answer = json.loads(result.content[0].text)
    # Codex drops the pictures of a result that has structured content.
    assert result.structured_content == (None if previews(result) else answer)
    return answer


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


async def outcome(client, run):
    while (job := await call(client, "get_job", run=run))["status"] in ("queued", "running"):
        pass
    return job


async def job(client, tool, **arguments):
    return await outcome(client, (await call(client, tool, **arguments))["run"])


def previews(result):
    return [block for block in result.content if block.type == "image"]


def delivered(made, number=1):
    return Path(made["images"][number - 1]["path"]).read_bytes()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_tools_are_those_that_can_work_and_have_valid_schemas(connect, easel, mode):
    async with connect("--library", SOLAR_SYSTEM, mode=mode) as client:
        plain = {tool.name for tool in (await client.list_tools()).tools}
    async with connect("--painter", easel.spec, mode=mode) as client:
        tools = (await client.list_tools()).tools
    assert plain >= JOBS | {"search_text", "compose", "finish"} and "paint" not in plain
    assert {"plan", "paint", "reflect"} <= {tool.name for tool in tools}
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description and (tool.name in JOBS or "run" in tool.input_schema["required"])


async def test_a_job_gives_facts_verdicts_and_a_path(connect, tmp_path):
    async with connect("--library", SOLAR_SYSTEM, "-o", "pictures") as client:
        made = await job(client, "make_picture", request=MOONS, size=SHEET)
    assert made["facts"][0]["subject"] == "Ganymede" and made["images"][0]["checkpoints"]
    assert made["images"][0]["path"] == str(tmp_path / "pictures" / made["run"] / "1.png")
    assert opened(delivered(made)).size == (480, 320)


async def test_a_slow_large_job_is_polled_and_comes_back_small(connect, easel):
    easel.hold()
    async with connect("--painter", easel.spec) as client:
        run = (await call(client, "make_picture", request="a fox", size="1200x1200"))["run"]
        await anyio.to_thread.run_sync(easel.wait_for, 1)
        waiting = await call(client, "get_job", run=run, wait_seconds=0)
        assert waiting == {"run": run, "status": "running", "doing": "paint"}
        easel.release()
        made = await outcome(client, run)
        small = await client.call_tool("get_job", {"run": run})
        full = await client.call_tool("get_job", {"run": run, "full_size": True})
    assert [opened(preview.data).size for preview in previews(small)] == [(512, 512)]
    assert len(small.model_dump_json()) < 50_000
    assert pixels(previews(full)[0].data) == pixels(delivered(made))


async def test_a_cancelled_job_keeps_what_was_paid_for_and_paints_no_more(connect, easel):
    easel.hold()
    async with connect("--painter", easel.spec) as client:
        run = (await call(client, "make_picture", request=STORY, size=SIZE))["run"]
        await anyio.to_thread.run_sync(easel.wait_for, 1)
        await call(client, "cancel_job", run=run)
        easel.release()
        made = await outcome(client, run)
    assert (made["stopped"], len(made["images"]), len(easel.billed)) == ("interrupted", 1, 1)
    assert opened(delivered(made)).size == (128, 128)


async def test_a_job_is_still_there_in_the_next_connection(connect, easel):
    async with connect("--painter", easel.spec) as client:
        made = await job(client, "make_picture", request="a fox", size=SIZE)
    async with connect("--painter", easel.spec) as client:
        assert await outcome(client, made["run"]) == made


async def test_a_job_cut_off_by_its_client_is_not_left_unfinished(connect, easel):
    easel.hold()
    async with connect("--painter", easel.spec) as client:
        run = (await call(client, "make_picture", request="a fox", size=SIZE))["run"]
        await anyio.to_thread.run_sync(easel.wait_for, 1)
    # The client has closed the pipe, lost patience and killed the server.
    easel.release()
    async with connect("--painter", easel.spec) as client:
        assert (await outcome(client, run))["stopped"] == "unknown_outcome"
    assert len(easel.billed) == 1


async def test_a_result_can_be_edited_by_its_path_and_revised_by_its_run(connect, easel):
    async with connect("--painter", easel.spec) as client:
        made = await job(client, "make_picture", request="a fox", size=SIZE, count=2)
        path = made["images"][0]["path"]
        edited = await job(client, "edit_picture", image=path, request="add a hat", mask=data_url(mask()))
        revised = await job(client, "revise_picture", run=made["run"], request="add a hat", only="2")
    assert_only_the_hole_changed(delivered(made), delivered(edited))
    assert [delivered(revised, number) == delivered(made, number) for number in (1, 2)] == [True, False]


async def test_the_assistant_can_be_the_policy_with_no_model(connect):
    async with connect("--library", SOLAR_SYSTEM) as client:
        started = await call(client, "start", request="How big is Mars?", size=SHEET)
        run = started["run"]
        assert "How big is Mars?" in started["instructions"]
        read = await call(client, "read_page", run=run, source=["Mars"], focus=["diameter"])
        assert "t1" in read["observation"] and "6,779 km" in read["observation"]

        def profile(value):
            items = [{"subject": "Mars", "facts": [{"label": "Diameter", "value": value, "source": "t1"}]}]
            return {"run": run, "layout": "profile", "title": "Mars", "items": items}

        assert "7,000 km" in await refusal(client, "compose", **profile("7,000 km"))
        composed = await client.call_tool("compose", profile("6,779 km"))
        assert len(previews(composed)) == 1
        [carrier] = json.loads(composed.content[0].text)["evidence"]
        finished = await call(client, "finish", run=run, images=[carrier["id"]])
        assert "ended" in await refusal(client, "search_text", run=run, queries=["Venus"])
    made = finished["manifest"]
    assert (finished["done"], made["facts"][0]["quote"]) == (True, "6,779 km")
    assert opened(delivered(made)).size == (480, 320)


async def test_a_painting_that_outlasts_the_clients_patience_is_paid_for_once(connect, easel):
    async with connect("--painter", easel.spec) as client:
        run = (await call(client, "start", request="a fox", size=SIZE))["run"]
        await call(client, "plan", run=run, slots=[{"id": "a", "goal": "a fox", "checkpoints": ["A fox"]}])
        paint = {"run": run, "jobs": [{"slot": "a", "prompt": "a fox"}]}
        easel.hold()
        async with anyio.create_task_group() as impatient:
            impatient.start_soon(client.call_tool, "paint", paint)
            await anyio.to_thread.run_sync(easel.wait_for, 1)
            impatient.cancel_scope.cancel()
        easel.release()
        # It never heard the answer, so it asks again.
        while (again := await client.call_tool("paint", paint)).is_error and "working on" in str(again):
            await anyio.sleep(0.1)
    assert not again.is_error and len(previews(again)) == 1
    assert len(easel.billed) == 1


async def test_the_assistant_drives_a_revision_from_the_parents_page(connect):
    async with connect("--library", SOLAR_SYSTEM) as client:
        parent = await job(client, "make_picture", request="Rank the planets by diameter", size=SHEET)
        started = await call(client, "start", request="Call it Worlds", revises=parent["run"])
        assert '"data":"q1"' in started["instructions"]
        page = await client.call_tool(
            "compose", {"run": started["run"], "layout": "bars", "title": "Worlds", "data": "q1"}
        )
        [carrier] = json.loads(page.content[0].text)["evidence"]
        made = (await call(client, "finish", run=started["run"], images=[carrier["id"]]))["manifest"]
    assert made["revises"] == parent["run"] and made["images"][0]["alt"].startswith("Worlds")


async def test_cancelling_ends_a_run_that_the_assistant_drives(connect):
    async with connect("--library", SOLAR_SYSTEM) as client:
        run = (await call(client, "start", request="How big is Mars?"))["run"]
        assert (await call(client, "cancel_job", run=run))["stopped"] == "interrupted"


async def test_mistakes_come_back_as_words_that_say_what_to_mend(connect, easel):
    async with connect("--painter", easel.spec) as client:
        run = (await job(client, "make_picture", request="a fox", size=SIZE))["run"]
        assert "request" in await refusal(client, "make_picture", prompt="a fox")
        assert "not a size" in await refusal(client, "make_picture", request="a fox", size="big")
        assert "revises" in await refusal(client, "start", request="a fox", only="1")
        assert "missing field `image`" in await refusal(client, "edit_picture", request="a fox")
        assert "no run" in await refusal(client, "get_job", run="none")
        assert "start" in await refusal(client, "finish", images=["i1"])
        assert "policy of its own" in await refusal(client, "finish", run=run, images=["i1"])
        assert "no tool" in await refusal(client, "draw")


async def test_only_files_inside_the_allowed_folders_are_read(connect, easel, tmp_path):
    allowed, private = tmp_path / "shared", tmp_path / "shared-not"
    for folder in (allowed, private):
        folder.mkdir()
        (folder / "fox.png").write_bytes(scene(folder.name))
    (allowed / "link.png").symlink_to(private / "fox.png")
    (allowed / "door").symlink_to(private)
    (tmp_path / "beside.png").write_bytes(scene(1))
    outside = [
        *(private / name for name in ("fox.png", "absent.png")),
        *(allowed / name for name in ("../shared-not/fox.png", "link.png", "door/fox.png")),
        "beside.png",
    ]
    inside = str(allowed / "fox.png")
    async with connect("--painter", easel.spec, "--allow", allowed) as client:
        answers = {
            (await refusal(client, tool, request="add a hat", **arguments)).replace(name, "NAME")
            for name in map(str, outside)
            for tool, arguments in [
                ("make_picture", {"images": [name]}),
                ("start", {"images": [name]}),
                ("edit_picture", {"image": name}),
                ("edit_picture", {"image": inside, "mask": name}),
            ]
        }
        # One answer for all, so that it does not tell which files exist.
        assert len(answers) == 1 and "--allow" in answers.pop()
        assert easel.billed == []
        edited = await job(client, "edit_picture", image=inside, request="add a hat", region=[32, 32, 64, 64])
    assert_only_the_hole_changed(scene("shared"), delivered(edited))


async def test_the_harnesss_tools_do_not_read_outside_the_library(connect, tmp_path):
    (library := tmp_path / "library").mkdir()
    (library / "open.md").write_text("# Open\n\nThe door code is public.\n")
    (private := tmp_path / "private.md").write_text("# Private\n\nThe door code is zanzibar.\n")
    (library / "link.md").symlink_to(private)
    async with connect("--library", library) as client:
        run = (await call(client, "start", request="The door code", size=SHEET))["run"]
        sources = [str(private), "../private.md", private.as_uri(), "link.md"]
        answers = [
            await client.call_tool("search_text", {"run": run, "queries": ["door code"]}),
            await client.call_tool("read_page", {"run": run, "source": sources}),
        ]
        await refusal(client, "compose", run=run, code=f'#read("{private}")')
    assert "public" in str(answers) and "zanzibar" not in str(answers)


async def test_a_client_need_not_ask_leave_for_what_only_reads_or_stays_here(connect, easel):
    def asks(tool):
        """Codex's rule."""
        hints = tool.annotations
        is_contained = hints.destructive_hint is False and hints.open_world_hint is False
        return hints.destructive_hint or not (hints.read_only_hint or is_contained)

    async with connect("--library", SOLAR_SYSTEM) as client:
        assert [tool.name for tool in (await client.list_tools()).tools if asks(tool)] == []
    async with connect("--painter", easel.spec) as client:
        asking = {tool.name for tool in (await client.list_tools()).tools if asks(tool)}
    assert asking == {"make_picture", "edit_picture", "revise_picture", "paint", "retouch"}
