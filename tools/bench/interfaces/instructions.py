#!/usr/bin/env python3
"""Counts with callgrind the instructions that one use of a feature takes, in each way that `interfaces` has."""

import argparse
import re
import subprocess

WAYS = ("c", "c++", "generated-c", "generated-c++")
REPEATS = 1000


def count(program: str, feature: str, way: str, repeats: int) -> int | None:
    """Those of the calling thread, for so many uses. None if that way has no part in the feature."""
    counter = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", "--toggle-collect=*Scene::repeat*"]
    job = [program, "cpu:0", "--size", "16", "--feature", feature, "--way", way, "--repeats", str(repeats)]
    done = subprocess.run([*counter, *job], stderr=subprocess.PIPE, text=True)
    if "has no part in" in done.stderr:
        return None
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return int(re.findall(r"Collected : (\d+)", done.stderr)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interfaces", help="the path of that program")
    parser.add_argument("features", nargs="+", help="as for its --feature")
    given = parser.parse_args()
    print("| Feature |", " | ".join(WAYS), "|\n" + "| --- " * (1 + len(WAYS)) + "|")
    for feature in given.features:
        totals = [count(given.interfaces, feature, way, REPEATS) for way in WAYS]
        print(f"| {feature} |", " | ".join(str(round(total / REPEATS)) if total else "" for total in totals), "|")


if __name__ == "__main__":
    main()
