"""The manual as text."""

import re

import pytest

from tests.support.manual import BLOCK, PAGES, ROOT


def prose(file):
    return BLOCK.sub("", file.read_text())


def anchors(file):
    titles = re.findall(r"^#+ (.*)", prose(file), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    file = ROOT / page
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(file)):
        target = file.parent / path if path else file
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES)
def test_code_is_fenced_so_that_the_tests_find_it(page):
    assert re.findall(r"\n\n    .*", prose(ROOT / page)) == []
