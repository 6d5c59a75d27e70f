"""Compiles the tests' own pipeline into the given folder: total += scale * x, in place, where no x may be negative."""

import sys

import halide as hl

VARIANTS = {
    "sm86": "-cuda-cuda_capability_86",
    "sm50": "-cuda-cuda_capability_50",
    "half": "-opencl-cl_half",
    "opencl": "-opencl",
    "both": "-cuda-opencl",
    "cpu": "",
}

for variant, features in VARIANTS.items():
    target = hl.Target(f"x86-64-linux{features}-no_runtime")
    x, scale = hl.ImageParam(hl.Float(32), 1, "x"), hl.Param(hl.Float(32), "scale")
    i, outer, total = hl.Var(), hl.Var(), hl.Func("total")
    total[i] = hl.undef(hl.Float(32))
    if features:
        total[i] += scale * x[i]
        total.update().gpu_tile(i, outer, i, 64, hl.TailStrategy.RoundUp)
    else:
        total[i] += scale * hl.require(x[i] >= 0, x[i], x[i])
        total.update().parallel(i, 256, hl.TailStrategy.GuardWithIf)
    total.compile_to_file(f"{sys.argv[1]}/add_{variant}", [x, scale], f"add_{variant}", target)
