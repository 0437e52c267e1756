"""Small jobs that the provider tests give to every model."""

from PIL import Image

from support.chat_services import GIVE_UP, Say, call
from support.probe import number_in

REQUEST = "A profile of Harbour Light with its height"
FOX = "a fox in snow"


def research():
    """A policy's three turns for REQUEST."""
    facts = [{"label": "Height", "value": "47 m", "source": "t1"}]
    items = [{"subject": "Harbour Light", "facts": facts}]
    return [
        Say("I will look it up.", [("search_text", {"queries": ["Harbour Light height"]})]),
        call("compose", layout="profile", title="Harbour Light", items=items),
        call("finish", images=["i1"]),
    ]


def two_searches():
    """Three turns that typeset nothing, for tests that are only about the conversation."""
    return [research()[0], call("search_text", queries=["灯塔"]), GIVE_UP]


def ask(veduta, policy, *options):
    library = veduta.folder / "light.md"
    library.write_text("# Harbour Light\n\nHeight: 47 m\n")
    return veduta.make(REQUEST, "--library", library, "--size", "640x480", "--policy", policy, *options)


def paint(veduta, painter, *options):
    size = [] if "--size" in options else ["--size", "192x128"]
    return veduta.make(FOX, "--no-web", "--painter", painter, *size, *options)


def paint_job(veduta, painter, *options, checkpoint="a fox", **job):
    """One painting, as an outside policy orders it."""
    run = veduta.start(FOX, "--no-web", "--size", "192x128", "--painter", painter, *options)
    veduta.step(run, "plan", slots=[{"id": "fox", "goal": FOX, "checkpoints": [checkpoint]}])
    return veduta.step(run, "paint", jobs=[{"slot": "fox", "prompt": FOX} | job])


def inspect(veduta, vision, picture, question="What colour is this? Answer with one word."):
    run = veduta.start(FOX, "--no-web", "--vision", vision, "-i", picture)
    return veduta.step(run, "inspect", images=["i1"], question=question)


def swatch(veduta, colour, size=(96, 64), kind="png"):
    path = veduta.folder / f"{colour.strip('#')}.{kind}"
    Image.new("RGB", size, colour).save(path)
    return path


def delivered(veduta, manifest):
    assert manifest["images"], manifest["message"]
    return Image.open(veduta.folder / manifest["images"][0]["path"]).convert("RGB")


def centre(picture):
    return picture.convert("RGB").getpixel((picture.width // 2, picture.height // 2))


def is_near(colour, other):
    return all(abs(a - b) <= 8 for a, b in zip(colour, other, strict=True))


def names_colours(heard):
    return Say(
        " ".join(["red", "green", "blue"][max(range(3), key=centre(p).__getitem__)] for p in heard.pictures)
    )


def reads_numbers(heard):
    """A vision model that really looks at the probe."""
    return Say("Yes." if f"number {number_in(heard.pictures[-1])}." in heard.texts[-1] else "No.")


def configure(veduta, service, settings):
    """Replaces the service's own section, and keeps those of others."""
    head = f'[models."{service.name}"]'
    sections = veduta.settings.read_text().split("\n\n") if veduta.settings.exists() else []
    own = "\n".join(line for line in dict.fromkeys([head, getattr(service, "calling", ""), settings]) if line)
    veduta.settings.write_text("\n\n".join([*(each for each in sections if not each.startswith(head)), own]))
