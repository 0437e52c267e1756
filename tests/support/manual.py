"""The README and the docs, parsed."""

import re

from markdown_it import MarkdownIt

from support.program import ROOT

PAGES = {
    str(path.relative_to(ROOT)): MarkdownIt().enable("table").parse(path.read_text())
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
}


def commands(page):
    """A command goes on over lines that are indented."""
    scripts = [token.content for token in PAGES[page] if token.type == "fence" and token.info == "sh"]
    found = [command.strip() for script in scripts for command in re.split(r"\n(?! )", script)]
    return [command for command in found if command and not command.startswith("#")]


def links(page):
    spans = [span for token in PAGES[page] for span in token.children or []]
    return [address for span in spans if (address := span.attrs.get("href") or span.attrs.get("src"))]


def anchors(page):
    """As GitHub makes them."""
    tokens = PAGES[page]
    titles = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
