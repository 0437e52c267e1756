import pytest
from support.manual import PAGES, anchors, links
from support.program import ROOT


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_to_a_file_and_its_heading(page):
    def is_sound(link):
        path, _, anchor = link.partition("#")
        target = ((ROOT / page).parent / path).resolve() if path else ROOT / page
        return target.exists() and (not anchor or anchor in anchors(str(target.relative_to(ROOT))))

    assert [link for link in links(page) if "://" not in link and not is_sound(link)] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {"README.md"} <= set(links("README.md"))
