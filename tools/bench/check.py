#!/usr/bin/env python3
"""Times `berth check` beside `cuobjdump -lelf -lptx` on the same files, and compares the images that they list."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path


def timed(commands: list[list[str]], runs: int) -> list[float]:
    """The median seconds of each command. They take turns, so that a busy spell slows all alike."""
    seconds: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, times in zip(commands, seconds, strict=True):
            start = time.perf_counter()
            status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
            times.append(time.perf_counter() - start)
            if status not in (0, 1):
                sys.exit(f"{' '.join(command)} failed with status {status}")
    return [statistics.median(times) for times in seconds]


def output(command: list[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("berth")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cuobjdump", default="cuobjdump")
    parser.add_argument("--runs", type=int, default=9)
    given = parser.parse_args()

    print("| File | MB | Images | Equal lists | `cuobjdump` | `berth check` | `--json` | `--driver 12.8` |")
    print("| --- " * 8 + "|")
    all_equal = True
    for file in given.files:
        peer = [given.cuobjdump, "-lelf", "-lptx", str(file)]
        check = [given.berth, "check", str(file), "--target", "sm_120"]
        theirs = re.findall(r"(sm_\w+\.(?:cubin|ptx))$", output(peer), re.MULTILINE)
        ours = [f"{image['target']}.{image['format']}" for image in json.loads(output([*check, "--json"]))["images"]]
        all_equal = all_equal and ours == theirs
        times = timed([peer, check, [*check, "--json"], [*check, "--driver", "12.8"]], given.runs)
        cells = [file.name, f"{file.stat().st_size / 1e6:.0f}", str(len(ours)), "yes" if ours == theirs else "no"]
        print("|", " | ".join(cells + [f"{seconds * 1e3:.0f} ms" for seconds in times]), "|")
    return 0 if all_equal else 1


if __name__ == "__main__":
    sys.exit(main())
