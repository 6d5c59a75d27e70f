#!/usr/bin/env python3
"""Checks README.md and docs/*.md against the source, and builds the code that they show.

Each fenced block has a tag. One with code is either whole, so that it builds alone with warnings as errors and runs
if it has a main; or it follows a line `<!-- from docs/examples/FILE -->`, and is that file's lines up to indentation,
where a line `...` skips some. Of shell commands, only the syntax is checked.
"""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

from blocks import Toolchain, failed_builds, is_whole, malformed_blocks
from page import read_manual
from references import broken_links, unknown_names, unlisted_pages

SKIPPED = 77


def skip_without(program: str) -> None:
    if shutil.which(program) is None:
        print(f"skipped: {program} is not installed")
        sys.exit(SKIPPED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=Path, help="the folder with README.md")
    parser.add_argument("--cuda", action="store_true", help="build the whole CUDA blocks, and check nothing else")
    parser.add_argument("--cc", type=shlex.split, default="cc")
    parser.add_argument("--cxx", type=shlex.split, default="c++")
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--berth-compile", type=Path, required=True)
    parser.add_argument("--libberth", type=Path, required=True)
    given = parser.parse_args()
    skip_without("cmark-gfm")
    if given.cuda:
        skip_without(given.nvcc)

    root, source = given.root.resolve(), Path(__file__).resolve().parents[2]
    includes = [source / part / "include" for part in ["abi", "host", "tools/compile"]]
    compiler, libberth = str(given.berth_compile.resolve()), given.libberth.resolve()
    toolchain = Toolchain(given.cc, given.cxx, given.nvcc, compiler, libberth, includes)
    pages = read_manual(root)
    blocks = [(page, block) for page in pages for block in page.blocks]
    whole = [(page, block) for page, block in blocks if is_whole(block) and (block.tag == "cuda") == given.cuda]

    faults = list(failed_builds(whole, toolchain))
    if not given.cuda:
        faults += [*malformed_blocks(root, pages), *broken_links(pages), *unlisted_pages(pages)]
        faults += unknown_names(root, pages)
    for fault in faults:
        print(f"{fault.path.relative_to(root)}:{fault.line}: {fault.message}")
    print(f"pages: {len(pages)}, blocks: {len(blocks)}, built here: {len(whole)}, faults: {len(faults)}")
    if faults:
        return 1
    return 0 if whole else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
