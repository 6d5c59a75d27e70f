#!/usr/bin/env python3
"""mistakes.py OPTION...: manual.py, given those options, passes a small manual and reports each mistake made in it."""

import subprocess
import sys
import tempfile
from pathlib import Path

from manual import SKIPPED

KERNEL = "kernel fill(i64 n, out f32 y[n]) over (n) { each_item { y[item] = 1; } }"
SOUND = {
    "README.md": "# Title\n\n| Page |\n| --- |\n| [One](docs/one.md#the-berth_open-call) |\n",
    "docs/one.md": f"""# The `berth_open` call

[Itself](#the-berth_open-call), [an example](examples/steps.c) and [elsewhere](https://example.org/none#none).
`berth_*_at`, `BERTH_ERROR_`, `berth_pack_NAME` and `BERTH_LOG`.

```c
#include <berth/berth.h>
int main(void) {{ return !*berth_version(); }}
```

```cpp
auto twice(int x) {{ return 2 * x; }}
```

```cuda
__global__ void clear(float *x) {{ *x = 0; }}
```

```berth
{KERNEL}
```

```sh
echo "$(pwd)"
```

<!-- from docs/examples/steps.c -->
```c
first();
second();
...
fourth();
```
""",
    "docs/examples/steps.c": "  first();\n  second();\n  third();\n  fourth();\n",
    "host/names.h": "berth_open berth_version berth_device_at berth_pack_heat BERTH_ERROR_ABSENT BERTH_LOG",
    "tests/abi/frozen.h": "berth_gone",
}

# The text to replace wherever it stands in a page, its replacement, and a part of the report.
MISTAKES = [
    ("```sh", "```", "one.md:23: this block needs a fence"),
    ("```cpp", "```c++", "this block needs a fence"),
    ("```sh", "```cmake", "a cmake block cannot be built alone"),
    ('"$(pwd)"', '"$(pwd)', "block.sh: line 24"),
    ("!*berth_version()", "berth_version(1)", "block.c:8:"),
    ("!*berth_version()", "3", "`./block` ended with status 3"),
    ("2 * x", "2", "unused-parameter"),
    ("y[item] = 1", "z[item] = 1", "block.berth:20:"),
    ("second();\n...", "second(2);\n...", "the lines from `first();` on differ"),
    ("...\n", "", "the lines from `first();` on differ"),
    ("...\nfourth();", "...\nfirst();", "the lines from `first();` on differ"),
    ("from docs/examples/steps.c", "from docs/examples/none.c", "is not a file under docs/examples"),
    ("from docs/examples/steps.c", "from host/names.h", "is not a file under docs/examples"),
    ("steps.c -->\n", "steps.c -->\nWords.\n", "block.c:31:"),
    ("(examples/steps.c)", "(examples/none.c)", "one.md:3: the link to examples/none.c leads to no file"),
    ("# The `berth_open` call", "# Another", "README.md:5: the link to docs/one.md#the-berth_open-call leads to no"),
    ("(#the-berth_open-call)", "(#title)", "leads to no heading"),
    ("| --- |\n", "", "one.md:1: the README's table does not list this page"),
    ("BERTH_LOG", "BERTH_LO", "one.md:4: BERTH_LO is nowhere in the source"),
    ("berth_*_at", "berth_*_of", "berth_*_of is nowhere"),
    ("berth_*_at", "berth_gone", "berth_gone is nowhere"),
]
CUDA_MISTAKES = [("*x = 0", "*y = 0", "block.cu(16)"), ("*x = 0", "int unused; *x = 0", "never referenced")]


def check(old: str = "", new: str = "") -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory(prefix="a manual ") as root:
        for name, text in SOUND.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace(old, new) if path.suffix == ".md" else text)
        command = [sys.executable, str(Path(__file__).with_name("manual.py")), root, *sys.argv[1:]]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True)


def main() -> int:
    sound = check()
    print(sound.stdout, end="")
    if sound.returncode != 0:
        return SKIPPED if sound.returncode == SKIPPED else 1
    missed = 0
    for old, new, expected in CUDA_MISTAKES if "--cuda" in sys.argv else MISTAKES:
        done = check(old, new)
        if done.returncode != 1 or expected not in done.stdout:
            print(f"with {new!r} for {old!r}, the report lacks {expected!r}:\n{done.stdout}")
            missed += 1
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
