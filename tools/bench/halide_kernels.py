"""Four of the standard kernels in Halide, each under several hand-written schedules, and checked against NumPy."""

import math
from collections.abc import Callable
from typing import Any

import halide as hl
import numpy as np

Job = Callable[[], object]
TASKS = (16, 256)  # How many parallel tasks a schedule makes.
LANES = (8, 16, 64)
TAPS = np.linspace(0.1, 0.9, 9, dtype=np.float32)


def compiled(output: Any, into: Any) -> Job:
    target = hl.get_jit_target_from_environment().with_feature(hl.TargetFeature.NoAsserts)
    function, buffer = output.compile_to_callable([], target), hl.Buffer(into)
    return lambda: function(buffer)


def checked(job: Job, got: Any, wanted: Any) -> Job:
    job()
    np.testing.assert_allclose(got, wanted, rtol=1e-3)
    return job


def saxpy(x: Any, y: Any, tasks: int, lanes: int) -> Job:
    i, outer, f = hl.Var(), hl.Var(), hl.Func()
    f[i] = hl.undef(hl.Float(32))
    f[i] += hl.f32(0.7) * hl.Buffer(x)[i]
    f.update().split(i, outer, i, len(x) // tasks, hl.TailStrategy.GuardWithIf).parallel(outer).vectorize(i, lanes)
    return checked(compiled(f, y), y, y + 0.7 * x)


def conv3x3(src: Any, dst: Any, tasks: int, lanes: int) -> Job:
    x, y, outer, f = hl.Var(), hl.Var(), hl.Var(), hl.Func()
    edged, weights = hl.BoundaryConditions.repeat_edge(hl.Buffer(src)), hl.Buffer(TAPS)
    terms = [weights[t] * edged[x + t % 3 - 1, y + t // 3 - 1] for t in range(9)]
    f[x, y] = sum(terms[1:], terms[0])
    f.split(y, outer, y, len(src) // tasks).parallel(outer).vectorize(x, lanes)
    padded, side = np.pad(src, 1, mode="edge"), len(src)
    wanted = sum(TAPS[t] * padded[t // 3 : t // 3 + side, t % 3 : t % 3 + side] for t in range(9))
    return checked(compiled(f, dst), dst, wanted)


def total(x: Any, tasks: int, lanes: int) -> Job:
    lane, task, partial, f = hl.Var(), hl.Var(), hl.Func(), hl.Func()
    share = len(x) // tasks
    steps, parts = hl.RDom([(0, share // lanes)]), hl.RDom([(0, lanes), (0, tasks)])
    partial[lane, task] = hl.f32(0)
    partial[lane, task] += hl.Buffer(x)[task * share + steps.x * lanes + lane]
    # Each task keeps its sums in registers, and writes them out once.
    partial.in_().compute_root().parallel(task).vectorize(lane, lanes)
    partial.compute_at(partial.in_(), task).vectorize(lane, lanes).update().vectorize(lane, lanes)
    f[lane] = hl.sum(partial[parts.x, parts.y])
    result = np.zeros(1, np.float32)
    return checked(compiled(f, result), result, x.sum(dtype=np.float64))


def histogram(x: Any, tasks: int, unrolled: int) -> Job:
    value, task, partial, f = hl.Var(), hl.Var(), hl.Func(), hl.Func()
    share = len(x) // tasks
    steps, parts = hl.RDom([(0, share)]), hl.RDom([(0, tasks)])
    partial[value, task] = hl.u32(0)
    partial[hl.i32(hl.Buffer(x)[task * share + steps.x]), task] += hl.u32(1)
    f[value] = hl.sum(partial[value, parts.x])
    f.bound(value, 0, 256).vectorize(value, 16)
    partial.compute_root().vectorize(value, 16).update().parallel(task).unroll(steps.x, unrolled)
    bins = np.zeros(256, np.uint32)
    return checked(compiled(f, bins), bins, np.bincount(x, minlength=256))


def halide_jobs(n: int) -> dict[str, tuple[list[Any], list[Job]]]:
    """For each kernel, Berth's arguments and Halide's schedules over the same arrays. `n` is a power of 4."""
    random, side = np.random.default_rng(1), math.isqrt(n)
    x, y = (random.random(n, np.float32) for _ in range(2))
    octets = random.integers(256, size=n, dtype=np.uint8)
    schedules = [(tasks, lanes) for tasks in TASKS for lanes in LANES]
    return {
        "saxpy": ([np.int64(n), np.float32(0.7), x, y], [saxpy(x, y, *schedule) for schedule in schedules]),
        "conv3x3": (
            [np.int32(side), np.int32(side), x, TAPS, y],
            [conv3x3(x.reshape(side, side), y.reshape(side, side), *schedule) for schedule in schedules],
        ),
        "sum": ([np.int64(n), x, np.zeros(1, np.float32)], [total(x, *schedule) for schedule in schedules]),
        "histogram": (
            [np.int64(n), octets, np.zeros(256, np.uint32)],
            [histogram(octets, tasks, unrolled) for tasks in TASKS for unrolled in (2, 8)],
        ),
    }
