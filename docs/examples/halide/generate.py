"""Compiles one Halide algorithm ahead of time, for two GPU APIs and for the CPU, into the given folder."""

import sys
from pathlib import Path

import halide as hl

HOST = "x86-64-linux"
VARIANTS = {"cuda": "-cuda-cuda_capability_50", "opencl": "-opencl", "cpu": ""}


def compile_sharpen(folder: Path, name: str, target: hl.Target) -> None:
    picture, amount = hl.ImageParam(hl.Float(32), 2, "picture"), hl.Param(hl.Float(32), "amount")
    x, y, xi, yi, result = hl.Var(), hl.Var(), hl.Var(), hl.Var(), hl.Func("result")
    p = hl.BoundaryConditions.repeat_edge(picture)
    result[x, y] = p[x, y] + amount * (4 * p[x, y] - p[x - 1, y] - p[x + 1, y] - p[x, y - 1] - p[x, y + 1])
    if target.has_gpu_feature():
        result.gpu_tile(x, y, xi, yi, 16, 8, hl.TailStrategy.GuardWithIf)
    else:
        result.vectorize(x, 8, hl.TailStrategy.GuardWithIf).parallel(y, 32, hl.TailStrategy.GuardWithIf)
    result.compile_to_file(str(folder / name), [picture, amount], name, target)


def main() -> None:
    folder = Path(sys.argv[1])
    for api, features in VARIANTS.items():
        compile_sharpen(folder, f"sharpen_{api}", hl.Target(f"{HOST}{features}-no_runtime"))
    # All the variants share one runtime, which has every API and loads no driver until it is used.
    hl.compile_standalone_runtime(str(folder / "halide_runtime.o"), hl.Target(HOST + "".join(VARIANTS.values())))


if __name__ == "__main__":
    main()
