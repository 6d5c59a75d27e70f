"""Each block of code in the manual is whole, and is built here, or is an excerpt of an example."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from page import Block, Fault, Page

SUFFIXES = {"c": ".c", "cpp": ".cpp", "cuda": ".cu", "berth": ".berth", "sh": ".sh"}
EXCERPTS_ONLY = ["cmake", "meson", "glsl", "opencl", "python"]
NOT_CODE = ["text", "json"]
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


@dataclass
class Toolchain:
    cc: list[str]
    cxx: list[str]
    nvcc: str
    berth_compile: str
    libberth: Path
    include_folders: list[Path]

    def commands(self, block: Block, source: str) -> list[list[str]]:
        """What builds the block, and runs it if it is a program that needs no GPU."""
        includes = [f"-I{folder}" for folder in self.include_folders]
        if block.tag == "sh":
            return [["bash", "-n", source]]
        if block.tag == "berth":
            return [[self.berth_compile, source, "-o", "block.o", "--formats", "opencl-c,reference"]]
        if block.tag == "cuda":
            nvcc = [self.nvcc, "-allow-unsupported-compiler", "-std=c++17", "-Werror=all-warnings"]
            return [[*nvcc, "-Xcompiler=" + ",".join(WARNINGS), *includes, "-c", source]]
        compiler = [*self.cc, "-std=c99"] if block.tag == "c" else [*self.cxx, "-std=c++23"]
        command = [*compiler, "-pedantic", *WARNINGS, *includes, source]
        if not re.search(r"\bint main\(", block.text):
            return [[*command, "-c"]]
        return [[*command, str(self.libberth), f"-Wl,-rpath,{self.libberth.parent}", "-o", "block"], ["./block"]]


def is_whole(block: Block) -> bool:
    return block.origin is None and block.tag in SUFFIXES


def build_failure(block: Block, toolchain: Toolchain) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "block" + SUFFIXES[block.tag])
        # The padding makes a compiler's line numbers those of the page.
        source.write_text("\n" * block.line + block.text)
        for command in toolchain.commands(block, source.name):
            done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            if done.returncode != 0:
                return f"`{' '.join(command)}` ended with status {done.returncode}\n{done.stdout}"
    return None


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines()]


def excerpt_failure(root: Path, origin: str, text: str) -> str | None:
    path = (root / origin).resolve()
    if not path.is_file() or not path.is_relative_to(root / "docs/examples"):
        return f"{origin} is not a file under docs/examples"
    rest = lines_of(path.read_text())
    for part in filter(str.strip, re.split(r"(?m)^ *\.\.\. *$", text)):
        run = lines_of(part.strip())
        start = next((at for at in range(len(rest)) if rest[at : at + len(run)] == run), None)
        if start is None:
            return f"the lines from `{run[0]}` on differ from {origin}; copy them again"
        rest = rest[start + len(run) :]
    return None


def form_failure(root: Path, block: Block) -> str | None:
    tags = [*SUFFIXES, *EXCERPTS_ONLY, *NOT_CODE]
    if block.tag not in tags:
        return f"this block needs a fence with one of the tags {', '.join(tags)}"
    if block.origin is not None:
        return excerpt_failure(root, block.origin, block.text)
    if block.tag in EXCERPTS_ONLY:
        return f"a {block.tag} block cannot be built alone; put `<!-- from docs/examples/FILE -->` before it"
    return None


def malformed_blocks(root: Path, pages: list[Page]) -> Iterator[Fault]:
    for page in pages:
        for block in page.blocks:
            if failure := form_failure(root, block):
                yield Fault(page.path, block.line, failure)


def failed_builds(whole: list[tuple[Page, Block]], toolchain: Toolchain) -> Iterator[Fault]:
    for page, block in whole:
        if failure := build_failure(block, toolchain):
            yield Fault(page.path, block.line, failure)
