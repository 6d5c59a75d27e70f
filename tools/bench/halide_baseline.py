#!/usr/bin/env python3
"""Builds a baseline for `berth bench --baseline` from Halide: saxpy, compiled ahead of time for the CPU and for CUDA.

The library needs no Halide where it runs. Nothing in the build depends on this.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import halide as hl

HERE = Path(__file__).parent
CPU = "x86-64-linux-sse41-avx-avx2-f16c-fma"
TASK = 1 << 16  # The items of one parallel task. No more than that run on the calling thread.


def compile_saxpy(folder: Path, name: str, target: str) -> None:
    a, x, i, outer, f = hl.Param(hl.Float(32)), hl.ImageParam(hl.Float(32), 1), hl.Var(), hl.Var(), hl.Func()
    f[i] = hl.undef(hl.Float(32))
    f[i] += a * x[i]
    guard = hl.TailStrategy.GuardWithIf
    if "cuda" in target:
        f.update().gpu_tile(i, outer, i, 256, guard)
    else:
        f.update().specialize(f.output_buffer().width() <= TASK).vectorize(i, 16, guard)
        f.update().split(i, outer, i, TASK, guard).parallel(outer).vectorize(i, 16, guard)
    f.compile_to_static_library(str(folder / name), [a, x], name, hl.Target(target + "-no_runtime"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the library to write, such as halide.so")
    parser.add_argument("--cpu", default=CPU, help="Halide's target for the CPU (default: %(default)s)")
    options = parser.parse_args()
    cuda = options.cpu + "-cuda-cuda_capability_75"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compile_saxpy(folder, "saxpy_on_cpu", options.cpu)
        compile_saxpy(folder, "saxpy_on_cuda", cuda)
        hl.compile_standalone_runtime(str(folder / "runtime.o"), hl.Target(cuda))
        includes = [folder, HERE, HERE.parents[1] / "abi/include", Path(hl.install_dir()) / "include"]
        parts = [HERE / "halide_baseline.c.in", *folder.glob("*.[ao]")]
        command = ["cc", "-O2", "-shared", "-fPIC", *(f"-I{each}" for each in includes), "-o", options.output]
        subprocess.run([*command, "-xc", parts[0], "-xnone", *parts[1:], "-lpthread", "-ldl"], check=True)


if __name__ == "__main__":
    main()
