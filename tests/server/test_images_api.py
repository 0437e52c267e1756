"""The official `openai` package, with only its address changed."""

import openai
import pytest
from PIL import Image
from support.easel import (
    SIDE,
    SIZE,
    assert_only_the_hole_changed,
    data_url,
    mask,
    opened,
    pictures,
    pixels,
    png,
    rejection,
    scene,
)
from support.program import SOLAR_SYSTEM
from support.served import MOONS, SHEET

FOX = {"model": "veduta", "prompt": "a fox in snow", "size": SIZE}
HAT = {"model": "veduta", "prompt": "add a red hat"}


def file(data, name="picture.png"):
    return (name, data, "image/png")


@pytest.fixture
def client(server):
    # Strict, so that a missing or mistyped field fails here as it would in a typed language.
    return server.openai(_strict_response_validation=True)


def test_the_model_list_names_veduta(client):
    assert [model.id for model in client.models.list()] == ["veduta"]


def test_the_listed_model_can_be_retrieved(client):
    assert client.models.retrieve("veduta").id == "veduta"


def test_a_generation_gives_the_painting_and_the_run_behind_it(client, server, easel):
    answer = client.images.generate(**FOX)
    assert pixels(answer.data[0].b64_json) == pixels(server.picture(server.show(answer._request_id)))
    assert (answer.size, answer.output_format) == (SIZE, "png")
    assert answer.veduta["status"] == "unchecked"
    assert len(easel.prompts) == 1 and "a fox in snow" in easel.prompts[0]


def test_a_factual_prompt_is_researched_with_no_painter(launch):
    answer = launch("--library", SOLAR_SYSTEM).openai().images.generate(prompt=MOONS, size=SHEET)
    assert opened(answer.data[0].b64_json).size == (480, 320)
    assert answer.veduta["facts"][0]["subject"] == "Ganymede"


def test_n_gives_that_many_different_pictures(client):
    assert len({picture.b64_json for picture in client.images.generate(**FOX, n=3).data}) == 3


@pytest.mark.parametrize("output_format", ["jpeg", "webp"])
def test_the_bytes_are_in_the_format_asked_for(client, output_format):
    answer = client.images.generate(**FOX, output_format=output_format)
    assert opened(answer.data[0].b64_json).format.lower() == answer.output_format == output_format


def test_the_fields_of_every_openai_model_are_accepted(client):
    fields = {"quality": "hd", "style": "vivid", "user": "u1", "moderation": "low", "background": "auto"}
    answer = client.images.generate(**FOX | {"model": "dall-e-3"}, response_format="b64_json", **fields)
    assert opened(answer.data[0].b64_json).size == (SIDE, SIDE)


def test_an_address_can_be_had_in_place_of_bytes(client, server):
    address = client.images.generate(**FOX, response_format="url").data[0].url
    assert address.startswith(f"{server.url}/")
    assert opened(server.get(address).content).size == (SIDE, SIDE)


def test_an_opaque_answer_to_a_transparent_request_is_not_passed(client):
    answer = client.images.with_raw_response.generate(**FOX, background="transparent")
    assert answer.headers["x-veduta-status"] == "partial"
    assert answer.parse().background == "opaque"


@pytest.mark.parametrize("options", [{}, {"response_format": "url"}], ids=["bytes", "url"])
def test_a_stream_has_one_completed_event_for_each_picture(client, options):
    events = list(client.images.generate(**FOX, n=2, stream=True, partial_images=1, **options))
    assert [event.type for event in events] == ["image_generation.completed"] * 2
    assert len({pixels(event.b64_json) for event in events}) == 2


def test_an_edit_streams_too(client):
    [event] = client.images.edit(**HAT, image=file(scene(1)), mask=file(mask()), stream=True)
    assert event.type == "image_edit.completed"
    assert_only_the_hole_changed(scene(1), event.b64_json)


def test_an_edit_keeps_the_size_of_its_picture(client):
    [picture] = client.images.edit(**HAT, image=file(scene(1, side=150)), size="auto").data
    assert opened(picture.b64_json).size == (150, 150)
    assert pixels(picture.b64_json) != pixels(scene(1, side=150))


def test_a_mask_protects_every_pixel_outside_its_hole(client):
    [picture] = client.images.edit(**HAT, image=file(scene(1)), mask=file(mask())).data
    assert_only_the_hole_changed(scene(1), picture.b64_json)


def test_the_size_that_clients_always_send_does_not_fail_an_edit(client, easel):
    answer = client.images.edit(**HAT, image=file(scene(1)), mask=file(mask()), size="256x256")
    assert_only_the_hole_changed(scene(1), answer.data[0].b64_json)
    assert (answer.size, answer.veduta["status"], len(easel.billed)) == (SIZE, "unchecked", 1)


COLOURS = [(200, 0, 0), (0, 200, 0), (0, 0, 200)]
SWATCHES = [png(Image.new("RGB", (SIDE, SIDE), colour)) for colour in COLOURS]
URLS = [data_url(swatch) for swatch in SWATCHES]


def colours_sent(easel):
    return [
        opened(sent).convert("RGB").getpixel((SIDE // 2, SIDE // 2)) for sent in pictures(easel.billed[0])
    ]


def test_several_files_reach_the_painter_in_order(client, easel):
    client.images.edit(**HAT, image=[file(swatch) for swatch in SWATCHES])
    assert colours_sent(easel) == [pytest.approx(colour, abs=4) for colour in COLOURS]


@pytest.mark.parametrize(
    "body",
    [
        {"data": HAT, "files": [("image", file(swatch)) for swatch in SWATCHES]},
        {"data": HAT, "files": [(f"image[{at}]", file(swatch)) for at, swatch in enumerate(SWATCHES)]},
        {"data": HAT, "files": [("image[]", (None, url)) for url in URLS]},
        {"json": HAT | {"images": [{"image_url": url} for url in URLS]}},
        {"json": HAT | {"image": URLS}},
    ],
    ids=["repeated", "indexed", "data URLs in a form", "JSON objects", "JSON strings"],
)
def test_other_clients_ways_of_sending_pictures_keep_their_order(server, easel, body):
    server.post("/v1/images/edits", **body).raise_for_status()
    assert colours_sent(easel) == [pytest.approx(colour, abs=4) for colour in COLOURS]


def test_a_json_edit_takes_a_mask(server):
    body = HAT | {"images": [{"image_url": data_url(scene(1))}], "mask": {"image_url": data_url(mask())}}
    assert_only_the_hole_changed(
        scene(1), server.post("/v1/images/edits", json=body).json()["data"][0]["b64_json"]
    )


@pytest.mark.parametrize(
    ("wrong", "says"),
    [
        ({"prompt": " "}, "prompt"),
        ({"prompt": "x" * 20_001}, "20000"),
        ({"n": 11}, "1 to 10"),
        ({"output_format": "gif"}, "output_format"),
        ({"image": file(b"<html>", "cat.png")}, "cat.png"),
        ({"mask": file(png(Image.new("L", (90, 40), 255)), "hole.png")}, "hole.png"),
    ],
)
def test_a_wrong_request_is_a_400_that_starts_nothing(client, server, wrong, says):
    with pytest.raises(openai.BadRequestError, match=says) as caught:
        client.images.edit(**HAT | {"image": file(scene(1))} | wrong)
    assert set(caught.value.body) == {"message", "type", "param", "code"}
    assert caught.value.type == "invalid_request_error"
    assert server.runs() == []


@pytest.mark.parametrize(("size", "says"), [("huge", "not a size"), ("99999x99999", "8192")])
def test_a_wrong_size_is_explained(client, size, says):
    with pytest.raises(openai.BadRequestError, match=says):
        client.images.generate(**FOX | {"size": size})


def test_bodies_and_addresses_that_make_no_sense_get_the_same_shape_of_error(plain):
    as_json = {"content-type": "application/json"}
    answers = [
        plain.post("/v1/images/generations", content="{", headers=as_json),
        plain.post("/v1/images/generations", json=["a fox"]),
        plain.post("/v1/images/edits", content="x", headers={"content-type": "multipart/form-data"}),
        plain.post("/v1/images/edits", json=HAT),
        plain.post("/v1/images/variations", json={}),
        plain.get("/v1/images/generations"),
    ]
    assert [answer.status_code for answer in answers] == [400, 400, 400, 400, 404, 405]
    assert all(answer.json()["error"]["message"] for answer in answers)


def test_a_refusal_is_passed_on_with_its_reason(client, easel):
    easel.fault = rejection(400, "moderation_blocked", "Rejected by the safety system.")
    with pytest.raises(openai.BadRequestError, match="safety system") as caught:
        client.images.generate(**FOX)
    assert caught.value.code == "moderation_blocked"
    assert len(easel.server.requests) == 1


def test_a_scene_with_no_painter_says_what_is_missing(plain):
    with pytest.raises(openai.BadRequestError, match="painter") as caught:
        plain.openai().images.generate(**FOX)
    assert caught.value.code == "no_picture"
