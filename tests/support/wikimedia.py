"""Wikipedia, Wikidata and Commons on loopback, with their rules for clients. The figures are made up."""

import re
import threading
import time
from urllib.parse import quote

from support.research import swatch
from support.server import Reply

WIDTHS = (20, 40, 60, 120, 250, 330, 500, 960, 1280, 1920, 3840)
AGENT = re.compile(r"Veduta/\d\S* \(.+\)")
LABELS = {
    "P17": ("country", "国家"),
    "P31": ("instance of", "隶属于"),
    "P36": ("capital", "首都"),
    "P41": ("flag image", "旗帜图像"),
    "P47": ("shares border with", "接壤"),
    "P571": ("inception", "成立时间"),
    "P1082": ("population", "人口"),
    "P2046": ("area", "面积"),
    "Q6256": ("country", "国家"),
    "Q712226": ("square kilometre", "平方千米"),
}
DATATYPES = dict.fromkeys(["P17", "P31", "P36", "P47"], "wikibase-item") | {
    "P41": "commonsMedia",
    "P571": "time",
}
ENTITY_PARTS = ("labels", "descriptions", "aliases", "claims", "sitelinks")
# Search knows the values of these. Of a date or a quantity it knows only that the item has one.
INDEXED = ("wikibase-item", "string", "external-id")
# Item, English and Chinese name, capital in both, population, area, and the colour of the flag.
COUNTRIES = [
    ("Q40", "Austria", "奥地利", "Vienna", "维也纳", 9100200, "83871", (200, 16, 46)),
    ("Q183", "Germany", "德国", "Berlin", "柏林", 84300400, "357587.77", (250, 200, 0)),
    ("Q38", "Italy", "意大利", "Rome", "罗马", 58800600, "302068", (0, 146, 70)),
    ("Q215", "Slovenia", "斯洛文尼亚", "Ljubljana", "卢布尔雅那", 2100800, "20271", (0, 60, 200)),
    ("Q33946", "Czechoslovakia", "捷克斯洛伐克", "Prague", "布拉格", 15600000, "127900", (120, 0, 160)),
]
# In an encyclopaedia, most words of a request are titles too.
COMMON_WORDS = {
    "en": [
        "Country",
        "Countries",
        "Flag",
        "Flags",
        "Border",
        "Population",
        "Area",
        "Poster",
        "Neighbours",
        "Compare",
        "Profile",
        "Italian",
        "Republic",
        "Chart",
        "Quarter",
        "Figures",
    ],
    "zh": ["国家", "国旗", "人口", "面积", "首都", "邻国", "海报", "对比"],
}


def snak(datatype, value):
    return {"snaktype": "value", "datatype": datatype, "datavalue": {"value": value}}


def item(identifier):
    return snak("wikibase-item", {"entity-type": "item", "id": identifier})


def quantity(amount, unit=None):
    unit = f"http://www.wikidata.org/entity/{unit}" if unit else "1"
    return snak("quantity", {"amount": amount if str(amount).startswith("-") else f"+{amount}", "unit": unit})


def moment(date, precision=11):
    return snak("time", {"time": f"{date}T00:00:00Z", "precision": precision})


def year(number):
    return moment(f"+{number}-00-00", 9)


def statement(mainsnak, rank="normal", **qualifiers):
    said = {"mainsnak": mainsnak, "rank": rank}
    return said | ({"qualifiers": {key: [value] for key, value in qualifiers.items()}} if qualifiers else {})


def error(code, info):
    return {"error": {"code": code, "info": info}}


def search_terms(entity):
    """What `haswbstatement:` finds an item by. The index heeds neither ranks nor end dates."""

    def term(name, said):
        if said["snaktype"] != "value" or said["datatype"] not in INDEXED:
            return None
        value = said["datavalue"]["value"]
        return f"{name}={value['id'] if isinstance(value, dict) else value}"

    terms = set(entity["claims"])
    for name, statements in entity["claims"].items():
        for said in statements:
            if main := term(name, said["mainsnak"]):
                qualifiers = [
                    term(key, one) for key, many in said.get("qualifiers", {}).items() for one in many
                ]
                terms |= {main, *(f"{main}[{qualifier}]" for qualifier in qualifiers if qualifier)}
    return terms


def matches(entity, word):
    """`|` within one keyword is OR, and each side needs its own property: `P31=Q1|Q2` looks for Q1 alone."""
    if word.startswith("-"):
        return not matches(entity, word[1:])
    if word.startswith("haswbstatement:"):
        return not search_terms(entity).isdisjoint(word.removeprefix("haswbstatement:").strip('"').split("|"))
    return any(word.lower() in label["value"].lower().split() for label in entity["labels"].values())


class Wikimedia:
    def __init__(self, serve):
        self.entities, self.files, self.articles = {}, {}, {"en": {}, "zh": {}}
        self.redirects = {}
        # Replies to give before any real answer.
        self.interruptions = []
        # What a client did against the rules.
        self.breaches = []
        self.at_once, self.closed_until, self.lock = 0, 0, threading.Lock()
        self.server, self.thumbnails = serve(self.counted(self.api)), serve(self.counted(self.thumbnail))
        for identifier, (english, chinese) in LABELS.items():
            self.add_entity(identifier, {"en": english, "zh": chinese})
        for code, words in COMMON_WORDS.items():
            for word in words:
                identifier = f"Q{900000 + len(self.entities)}"
                self.add_entity(identifier, {code: word.lower()})
                self.articles[code][word] = (f"{word} is a word.", identifier)
        for country in COUNTRIES:
            self.add_country(*country)
        borders = [statement(item(identifier)) for identifier in ("Q183", "Q38", "Q215")]
        self.entities["Q40"]["claims"]["P47"] = [*borders, statement(item("Q33946"), P582=year(1992))]

    @property
    def variables(self):
        """What points Veduta at these sites."""
        folders = {"WIKIPEDIA": "{lang}", "WIKIDATA": "wikidata", "COMMONS": "commons"}
        return {f"VEDUTA_{name}": f"{self.server.url}/{at}/w/api.php" for name, at in folders.items()}

    def add_entity(self, identifier, labels, aliases=None, datatype=None, **claims):
        labels = {code: {"language": code, "value": label} for code, label in labels.items()}
        aliases = {
            code: [{"language": code, "value": name} for name in names]
            for code, names in (aliases or {}).items()
            if names
        }
        entity = {
            "id": identifier,
            "labels": labels,
            "descriptions": {},
            "aliases": aliases,
            "claims": claims,
        }
        if identifier.startswith("P"):
            entity |= {"type": "property", "datatype": datatype or DATATYPES.get(identifier, "quantity")}
        else:
            entity |= {"type": "item", "sitelinks": {}}
        self.entities[identifier] = entity

    def add_country(self, identifier, name, chinese, capital, chinese_capital, population, area, colour):
        city, flag = f"{identifier}000", f"Flag of {name}.svg"
        self.add_entity(city, {"en": capital, "zh": chinese_capital}, P17=[statement(item(identifier))])
        self.add_entity(
            identifier,
            {"en": name, "zh": chinese},
            P31=[statement(item("Q6256"))],
            P36=[statement(item(city))],
            P41=[statement(snak("commonsMedia", flag))],
            P47=[statement(item("Q40"))],
            P1082=[
                statement(quantity(1000000), P585=year(1960)),
                statement(quantity(population), "preferred", P585=year(2023)),
            ],
            P2046=[statement(quantity(area, "Q712226"))],
        )
        self.entities[identifier]["sitelinks"] = {"enwiki": {"title": name}}
        text = f"{name} is a country in Europe.\n\n\n== Climate ==\nWinters in {capital} average 1.5 °C."
        self.articles["en"] |= {name: (text, identifier), capital: (f"{capital} is a city.", city)}
        self.articles["zh"][chinese] = (f"{chinese}是欧洲国家。", identifier)
        self.add_file(flag, colour, Artist=f'<a href="/wiki/User:X">Drawer of {name}</a>')

    def add_file(self, name, colour, mime="image/svg+xml", **metadata):
        self.files[name] = (colour, mime, {"LicenseShortName": "CC BY-SA 4.0"} | metadata)

    def counted(self, respond):
        def answer(request):
            with self.lock:
                self.at_once += 1
                if self.at_once > 3:
                    self.breaches.append("more than 3 requests at once")
                if time.monotonic() < self.closed_until:
                    self.breaches.append("came back before Retry-After")
                interruption = self.interruptions.pop(0) if self.interruptions else None
                told = getattr(interruption, "headers", {}).get("Retry-After", "")
                if told.isdigit():
                    self.closed_until = time.monotonic() + int(told)
            # Long enough for requests that are sent together to overlap.
            time.sleep(0.01)
            with self.lock:
                self.at_once -= 1
            if not AGENT.fullmatch(request.headers.get("user-agent", "")):
                return self.refuse("no identifying User-Agent", 403)
            return interruption or respond(request)

        return answer

    def refuse(self, breach, status):
        self.breaches.append(breach)
        return Reply(f"<html>{breach}</html>", status)

    def thumbnail(self, request):
        width, number = map(int, re.fullmatch(r"/thumb/(\d+)px-(\d+)\.png", request.path).groups())
        if width not in WIDTHS:
            return self.refuse(f"a thumbnail {width} wide", 429)
        return Reply(swatch(list(self.files.values())[number][0]), headers={"Content-Type": "image/png"})

    def api(self, request):
        site, query = request.path.split("/")[1], request.query
        if (query.get("format"), query.get("formatversion")) != ("json", "2"):
            return self.refuse("not format=json&formatversion=2", 400)
        if any(len(query.get(name, "").split("|")) > 50 for name in ("titles", "ids")):
            self.breaches.append("more than 50 values")
            return error("toomanyvalues", "Too many values supplied. The limit is 50.")
        if site == "wikidata":
            return self.wikidata(query)
        return self.commons(query) if site == "commons" else self.wikipedia(site, query)

    def wikidata(self, query):
        match query.get("action"), query.get("list"):
            case "wbgetentities", _:
                return self.get_entities(query)
            case "wbsearchentities", _:
                return self.search_entities(query)
            case "query", "search":
                return self.search_statements(query)
        return self.refuse("a Wikidata module that the mock lacks", 400)

    def search_statements(self, query):
        text, limit, start = (
            query.get("srsearch", ""),
            query.get("srlimit", "10"),
            int(query.get("sroffset", 0)),
        )
        if not text:
            return error("missingparam", 'The "srsearch" parameter must be set.')
        if len(text) > 300:
            self.breaches.append("a search of more than 300 characters")
            return error("cirrussearch-query-too-long", "The search is longer than 300 characters.")
        if limit != "max" and not 1 <= int(limit) <= 500:
            self.breaches.append("srlimit outside 1 to 500")
        end = start + (500 if limit == "max" else min(max(int(limit), 1), 500))
        # Hits come by relevance, which is no order that a reader expects.
        found = sorted(
            identifier
            for identifier, entity in self.entities.items()
            if entity["type"] == "item" and all(matches(entity, word) for word in text.split())
        )
        # The server drops empty parameters, so `srprop=` cannot be told from none. Both get the bare hit.
        hits = [{"ns": 0, "title": title, "pageid": int(title[1:]) + 100} for title in found[start:end]]
        counted = "totalhits" in query.get("srinfo", "totalhits").split("|")
        info = {"searchinfo": {"totalhits": len(found)}} if counted else {}
        more = {"continue": {"sroffset": end, "continue": "-||"}} if end < len(found) else {}
        return {"batchcomplete": True, **more, "query": {**info, "search": hits}}

    def search_entities(self, query):
        code, text = query["language"], query["search"]
        labels = {
            key: entity["labels"].get(code, {}).get("value", "") for key, entity in self.entities.items()
        }
        hits = [
            {"id": key, "match": {"text": label}} for key, label in labels.items() if label.startswith(text)
        ]
        return {"search": hits[: int(query.get("limit", 7))]}

    def get_entities(self, query):
        identifiers = query["ids"].split("|")
        parts = query["props"].split("|") if "props" in query else ENTITY_PARTS
        if not set(parts) <= {*ENTITY_PARTS, "info", "datatype", "sitelinks/urls"}:
            self.breaches.append(f"unknown props in {query['props']}")
        for identifier in identifiers:
            if not re.fullmatch(r"[PQ][1-9]\d*", identifier):
                return error("no-such-entity", f'Could not find an entity with the ID "{identifier}".')

        def filtered(part, values):
            asked = query.get("sitefilter" if part == "sitelinks" else "languages")
            if part == "claims" or not asked:
                return values
            return {key: value for key, value in values.items() if key in asked.split("|")}

        def view(identifier):
            entity = self.entities.get(identifier)
            if entity is None:
                return {"id": identifier, "missing": ""}
            # A property's datatype comes whether asked for or not. An item has none.
            always = {key: entity[key] for key in ("type", "datatype", "id") if key in entity}
            return always | {
                part: filtered(part, entity[part])
                for part in ENTITY_PARTS
                if part in parts and part in entity
            }

        return {"entities": {identifier: view(identifier) for identifier in identifiers}, "success": 1}

    def titles(self, query, known):
        if "titles" in query:
            return [title.replace("_", " ") for title in query["titles"].split("|")]
        words = query["gsrsearch"].lower().split()
        found = [title for title in known if words[0] in title.lower()]
        return found[: int(query.get("gsrlimit", 10))]

    def listing(self, pages, query, **more):
        if "generator" in query:
            # A generator's pages do not come in the order of its results.
            pages = [page | {"index": index} for index, page in enumerate(pages, 1)][::-1]
        return {"batchcomplete": True} | ({"query": {"pages": pages, **more}} if pages else {})

    def wikipedia(self, code, query):
        pages, followed = [], []
        for title in self.titles(query, self.articles[code]):
            if title in self.redirects and "redirects" in query:
                followed.append({"from": title, "to": self.redirects[title]})
                title = self.redirects[title]
            if title not in self.articles[code]:
                pages.append({"title": title, "missing": True})
                continue
            text, identifier = self.articles[code][title]
            properties = {"wikibase_item": identifier} if identifier else {"disambiguation": ""}
            address = f"{self.server.url}/wiki/{quote(title.replace(' ', '_'))}"
            page = {"title": title, "pageprops": properties, "fullurl": address}
            # Whole articles come one to a call.
            if "extracts" in query["prop"] and ("exintro" in query or not pages):
                page["extract"] = text.split("\n\n\n")[0] if "exintro" in query else text
            pages.append(page)
        return self.listing(pages, query, redirects=followed)

    def commons(self, query):
        pages = []
        for title in self.titles(query, [f"File:{name}" for name in self.files]):
            name = title.removeprefix("File:")
            if name not in self.files:
                pages.append({"title": title, "missing": True})
                continue
            _, mime, metadata = self.files[name]
            width = next(width for width in WIDTHS if width >= int(query["iiurlwidth"]))
            asked = query["iiextmetadatafilter"].split("|")
            info = {
                "mime": mime,
                "thumburl": f"{self.thumbnails.url}/thumb/{width}px-{list(self.files).index(name)}.png",
                "descriptionurl": f"{self.server.url}/wiki/{quote(title.replace(' ', '_'), ':')}",
                "extmetadata": {key: {"value": value} for key, value in metadata.items() if key in asked},
            }
            pages.append({"title": title, "imageinfo": [info]})
        return self.listing(pages, query)
