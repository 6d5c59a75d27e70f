"""Whatever the manual points to exists: files, headings, and the names of the source."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from page import Fault, Link, Page

NAME = re.compile(r"\b(?:berth|BERTH)_[\w*]+")
SOURCE_FOLDERS = ["abi", "cpu_reference", "docs/examples", "host", "plugins", "tests", "tools"]
# The frozen headers keep names that have gone, and these checks' own tests make names up.
NOT_SOURCE = ["tests/abi", "tests/docs"]


def file_of(page: Page, link: Link) -> Path:
    return (page.path.parent / (unquote(urlsplit(link.target).path) or page.path.name)).resolve()


def broken_links(pages: list[Page]) -> Iterator[Fault]:
    anchors = {page.path: page.anchors for page in pages}
    for page in pages:
        for link in page.links:
            address, file = urlsplit(link.target), file_of(page, link)
            if address.scheme:
                continue
            if not file.exists():
                yield Fault(page.path, link.line, f"the link to {link.target} leads to no file")
            elif address.fragment and unquote(address.fragment) not in anchors.get(file, ()):
                yield Fault(page.path, link.line, f"the link to {link.target} leads to no heading")


def unlisted_pages(pages: list[Page]) -> Iterator[Fault]:
    readme, *others = pages
    listed = {file_of(readme, link) for link in readme.links if link.in_table}
    for page in others:
        if page.path not in listed:
            yield Fault(page.path, 1, "the README's table does not list this page; add a row")


def names_in_source(root: Path) -> set[str]:
    names: set[str] = set()
    for folder in SOURCE_FOLDERS:
        for path in (root / folder).rglob("*"):
            if path.is_file() and not any(path.is_relative_to(root / other) for other in NOT_SOURCE):
                names.update(NAME.findall(path.read_text(errors="replace")))
    return {name for name in names if "*" not in name}


def pattern_of(name: str) -> re.Pattern[str]:
    """`berth_*_at`, `BERTH_ERROR_` and `berth_pack_NAME` each stand for a family."""
    return re.compile(re.sub(r"\*+|(?<=_)$|(?<=[a-z]_)[A-Z]+$", r"\\w*", name))


def unknown_names(root: Path, pages: list[Page]) -> Iterator[Fault]:
    known = names_in_source(root)
    for page in pages:
        for line, text in enumerate(page.path.read_text().splitlines(), start=1):
            for name in NAME.findall(text):
                if not any(map(pattern_of(name).fullmatch, known)):
                    yield Fault(page.path, line, f"{name} is nowhere in the source")
