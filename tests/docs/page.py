"""Reads a page of the manual with cmark-gfm, so that it is understood as GitHub shows it."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree


@dataclass
class Block:
    line: int
    tag: str
    text: str
    origin: str | None  # The file in `<!-- from FILE -->` right before it.


@dataclass
class Link:
    line: int
    target: str
    in_table: bool


@dataclass
class Page:
    path: Path
    blocks: list[Block] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)

    def add_heading(self, title: str) -> None:
        anchor = stem = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        repeats = 0
        while anchor in self.anchors:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        self.anchors.add(anchor)


@dataclass
class Fault:
    path: Path
    line: int
    message: str


def kind_of(node: ElementTree.Element) -> str:
    return node.tag.rpartition("}")[2]


def collect(parent: ElementTree.Element, page: Page, in_table: bool) -> None:
    origin = None
    for node in parent:
        kind, text = kind_of(node), node.text or ""
        line = int(node.get("sourcepos", "0").partition(":")[0])
        if kind == "code_block":
            page.blocks.append(Block(line, node.get("info", ""), text, origin))
        elif kind in ("link", "image"):
            page.links.append(Link(line, node.attrib["destination"], in_table))
        elif kind == "heading":
            page.add_heading("".join(part.text or "" for part in node.iter() if kind_of(part) in ("text", "code")))
        marker = re.fullmatch(r"<!-- from (\S+) -->", text.strip()) if kind == "html_block" else None
        origin = marker[1] if marker else None
        collect(node, page, in_table or kind == "table")


def read_page(path: Path) -> Page:
    command = ["cmark-gfm", "--extension", "table", "--to", "xml", "--sourcepos", str(path)]
    page = Page(path)
    collect(ElementTree.fromstring(subprocess.check_output(command)), page, in_table=False)
    return page


def read_manual(root: Path) -> list[Page]:
    """The README comes first."""
    return [read_page(path) for path in [root / "README.md", *sorted(root.glob("docs/*.md"))]]
