"""SearXNG and Serper, and the pictures that a search brings."""

from pathlib import Path

import pytest
from PIL import Image
from support.research import SMALL, ask, colours, configure, encoded, html, swatch, texts, write
from support.server import Reply

KEY = "serper-test-key"
GREEN = (0, 160, 0)


class Engine:
    """Either service. It lists `links` and `pictures`, or gives `failure`."""

    def __init__(self, name, serve, site):
        self.name, self.site = name, site
        self.links, self.pictures, self.failure = [], [], None
        self.server = serve(lambda request: self.failure or getattr(self, name)(request))

    def searxng(self, request):
        if (request.path, request.query.get("format")) != ("/search", "json") or not request.query.get("q"):
            return Reply(status=400)
        if request.query.get("categories") == "images":
            results = [{"title": "Heron", "img_src": link, "url": self.page} for link in self.pictures]
        else:
            results = [{"title": "Heron", "url": link, "content": "It is 999 cm."} for link in self.links]
        return {"results": results, "unresponsive_engines": []}

    def serper(self, request):
        if request.headers.get("x-api-key") != KEY:
            return Reply({"message": "Unauthorized."}, 403)
        if request.method != "POST" or not request.json.get("url" if request.path == "/lens" else "q"):
            return Reply({"message": "Missing query parameter"}, 400)
        pictures = [{"title": "Heron", "imageUrl": link, "link": self.page} for link in self.pictures]
        links = [{"title": "Heron", "link": link, "snippet": "It is 999 cm."} for link in self.links]
        answers = {"/search": {"organic": links}, "/images": {"images": pictures}}
        return (answers | {"/lens": {"organic": pictures}})[request.path]

    @property
    def page(self):
        return f"{self.site.url}/gallery"

    def offer(self, **replies):
        self.site.pages |= {f"/{name}": reply for name, reply in replies.items()}
        self.links = self.pictures = [f"{self.site.url}/{name}" for name in replies]


@pytest.fixture(params=["searxng", "serper"])
def engine(request, veduta, serve, site):
    engine = Engine(request.param, serve, site)
    veduta.env |= {"VEDUTA_WIKIPEDIA": "off", "SERPER_API_KEY": KEY}
    configure(veduta, allow=[site.url], **{engine.name: engine.server.url})
    return engine


def only(name):
    return pytest.mark.parametrize("engine", [name], indirect=True)


def test_passages_come_from_the_page_and_never_from_the_snippet(veduta, engine):
    engine.offer(gone=Reply(status=404), heron=html("<p>Wingspan: 185 cm</p>", "Grey heron"))
    answer = ask(veduta, "search_text", queries=["grey heron wingspan"])
    assert texts(answer) == "Grey heron\nWingspan: 185 cm"
    assert "999" not in answer["observation"]


@pytest.mark.parametrize("tool", ["search_text", "search_images"])
def test_nothing_found_and_search_failed_are_different_answers(veduta, engine, tool):
    empty = ask(veduta, tool, queries=["last quarter's figures"])
    engine.failure = Reply(status=429, headers={"Retry-After": "0"})
    blocked = ask(veduta, tool, queries=["last quarter's figures"])
    assert (empty["ok"], blocked["ok"]) == (True, False)
    assert "Nothing found" in empty["observation"] and "failed" not in empty["observation"]
    assert "Search failed" in blocked["observation"] and "Nothing found" not in blocked["observation"]


def test_results_whose_pages_are_all_blocked_are_a_failure(veduta, engine):
    engine.offer(heron=Reply(status=403))
    answer = ask(veduta, "search_text", queries=["heron"])
    assert not answer["ok"]
    assert "403" in answer["observation"]


@pytest.mark.parametrize(
    ("engine", "failure", "advice"),
    [
        ("searxng", Reply("Forbidden", 403), "search.formats"),
        ("searxng", {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}, "CAPTCHA"),
        ("searxng", html("Some other server"), "check its address"),
        ("serper", Reply({"message": "Unauthorized."}, 403), "SERPER_API_KEY"),
        ("serper", Reply({"message": "Not enough credits"}, 400), "Not enough credits"),
    ],
    indirect=["engine"],
)
def test_a_failing_service_says_what_to_mend(veduta, engine, failure, advice):
    engine.failure = failure
    answer = ask(veduta, "search_text", queries=["heron"])
    assert not answer["ok"]
    assert advice in answer["observation"]


@only("searxng")
def test_a_query_cannot_use_bangs_to_leave_the_server(veduta, engine):
    ask(veduta, "search_text", queries=["!!g 苍鹭 :fr"])
    [request] = engine.server.requests
    assert (request.query["q"], request.query["language"]) == ("g 苍鹭 fr", "zh-CN")


@only("serper")
def test_the_key_goes_to_serper_alone(veduta, engine, site):
    engine.offer(heron=html("<p>Wingspan: 185 cm</p>"))
    run = veduta.start("Herons")
    veduta.step(run, "search_text", queries=["heron"])
    engine.failure = Reply(status=307, headers={"Location": f"{site.url}/heron"})
    veduta.step(run, "search_text", queries=["egret"])
    assert site.requests
    assert KEY not in str([request.headers for request in site.requests]) + str(veduta.events(run))


def test_a_picture_is_decoded_before_it_becomes_evidence(veduta, engine):
    whole = encoded(Image.effect_noise((64, 64), 60))
    engine.offer(
        forbidden=Reply(status=403),
        page=Reply("<!DOCTYPE html><html>No hotlinking</html>", headers={"Content-Type": "image/jpeg"}),
        cut=Reply(whole[: len(whole) // 2], headers={"Content-Type": "image/png"}),
        good=Reply(swatch(GREEN), headers={"Content-Type": "application/octet-stream"}),
    )
    run = veduta.start("A heron", *SMALL)
    assert colours(veduta.step(run, "search_images", queries=["heron"])) == [GREEN]
    reasons = [event["reason"] for event in veduta.events(run) if event["event"] == "picture_rejected"]
    assert all(word in reason for word, reason in zip(["403", "web page", "cut short"], reasons, strict=True))

    items = [{"subject": "Heron", "image": "i1"}]
    carrier = veduta.step(run, "compose", layout="profile", title="Heron", items=items)
    manifest = veduta.step(run, "finish", images=[carrier["evidence"][-1]["id"]])["manifest"]
    report = Path(manifest["images"][0]["path"]).with_name("report.html").read_text()
    assert 'src="http' not in report
    assert f"{engine.page}, licence unknown" in str(manifest["credits"])


@only("searxng")
def test_a_picture_that_failed_to_decode_is_fetched_again_next_time(veduta, engine):
    engine.offer(heron=Reply("<html>Try again later</html>"))
    assert colours(ask(veduta, "search_images", queries=["heron"])) == []
    engine.offer(heron=Reply(swatch(GREEN)))
    assert colours(ask(veduta, "search_images", queries=["heron"])) == [GREEN]


@only("searxng")
def test_copies_of_a_picture_are_offered_once(veduta, engine):
    engine.offer(
        first=Reply(swatch(GREEN)), small=Reply(swatch(GREEN, (24, 16), "JPEG")), other=Reply(swatch("red"))
    )
    assert colours(ask(veduta, "search_images", queries=["heron"])) == [GREEN, (255, 0, 0)]


@only("serper")
def test_a_web_picture_is_searched_for_by_its_address(veduta, engine, site):
    run = veduta.start("A heron")
    engine.offer(first=Reply(swatch(GREEN)))
    veduta.step(run, "search_images", queries=["heron"])
    engine.offer(similar=Reply(swatch("red")))
    assert colours(veduta.step(run, "search_by_image", image="i1")) == [(255, 0, 0)]
    assert engine.server.requests[-1].json == {"url": f"{site.url}/first"}


@only("serper")
def test_the_users_picture_is_looked_for_in_the_library_and_never_uploaded(veduta, engine, library):
    write(library / "a.png", swatch(GREEN))
    write(library / "b.png", swatch("red"))
    mine = write(veduta.folder / "mine.jpg", swatch(GREEN, (96, 64), "JPEG"))
    answer = ask(veduta, "search_by_image", "-i", mine, "--library", library, "--web", image="i1")
    assert colours(answer) == [GREEN]
    assert engine.server.requests == []
