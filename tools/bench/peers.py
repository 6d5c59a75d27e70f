#!/usr/bin/env python3
"""Times Berth beside its peers, in one run.

`calls` is saxpy through each way of calling it. The others are the standard kernels on resident data.
On a GPU the peer is PyTorch (and through it cuBLAS). On the CPU the peers are hand-scheduled Halide, and PoCL
running the OpenCL C that berth-compile made from the same source. A peer that is not installed is reported as
skipped. Nothing in the build depends on this.
"""

import argparse
import importlib.util
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from libberth import Runtime

Job = Callable[[], object]
ROUNDS = 15
TABLE = 1 << 16
CHAIN = 100


def berth(command: str, *arguments: str) -> Any:
    return json.loads(subprocess.run([command, *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout)


def berth_seconds(command: str, device: str, kernel: str, items: int) -> float:
    result = berth(command, "bench", kernel, "--devices", device, "--size", str(items))["kernels"][0]
    return float(result["kernel_seconds"])


def seconds(job: Job, finish: Job = lambda: None) -> float:
    """By the method of `berth bench`: the median of five means, each of about 20 ms of calls back to back."""

    def mean(repeats: int) -> float:
        job()
        finish()
        start = time.perf_counter()
        for _ in range(repeats):
            job()
        finish()
        return (time.perf_counter() - start) / repeats

    repeats = max(1, min(1000, int(0.02 / mean(1))))
    return statistics.median(mean(repeats) for _ in range(5))


def report(kernel: str, device: str, peer: str, ours: list[float], theirs: list[float]) -> float:
    mine, other = statistics.median(ours), statistics.median(theirs)
    print(f"{kernel:12} {device:9} {mine * 1e6:10.1f} us   {peer:8} {other * 1e6:10.1f} us   {other / mine:6.2f}x")
    return other / mine


def torch_jobs(n: int, side: int) -> dict[str, list[Job]]:
    """Every reasonable way to say each kernel in PyTorch. The fastest counts."""
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    x, y, table = (torch.rand(size, device="cuda") for size in (n, n, TABLE))
    octets = torch.randint(256, (n,), device="cuda", dtype=torch.uint8)
    narrow = torch.randint(TABLE, (n,), device="cuda", dtype=torch.int32)
    wide = narrow.long()
    a, b, c = (torch.rand(side, side, device="cuda") for _ in range(3))
    return {
        "histogram": [lambda: torch.bincount(octets, minlength=256), lambda: torch.histc(octets, 256, 0, 255)],
        "gather": [
            lambda: torch.index_select(table, 0, narrow, out=y),
            lambda: torch.gather(table, 0, wide, out=y),
            lambda: table[narrow],
        ],
        "scatter_add": [lambda: table.index_add_(0, narrow, x), lambda: table.scatter_add_(0, wide, x)],
        "matmul": [lambda: torch.matmul(a, b, out=c)],
    }


def against_torch(command: str, device: str) -> None:
    import torch

    n, side = 1 << 26, 4096
    for kernel, jobs in torch_jobs(n, side).items():
        ours = berth_seconds(command, device, kernel, side * side if kernel == "matmul" else n)
        theirs = min(seconds(job, torch.cuda.synchronize) for job in jobs)
        report(kernel, device, "cuBLAS" if kernel == "matmul" else "PyTorch", [ours], [theirs])


def torch_calls(jobs: set[tuple[str, int]]) -> dict[tuple[str, int], float]:
    """PyTorch's seconds for those of `berth bench`'s jobs that it has a way to do."""
    import torch

    def time_job(job: str, n: int) -> float:
        x, y = torch.rand(n), torch.rand(n)
        x_there, y_there = x.cuda(), y.cuda()

        def launch(times: int) -> None:
            for _ in range(times):
                y_there.add_(x_there, alpha=0.7)
            torch.cuda.synchronize()

        if job == "host to host":
            return seconds(lambda: y.copy_(y_there.copy_(y).add_(x_there.copy_(x), alpha=0.7)))
        times = 1 if job == "launch and wait" else CHAIN
        return seconds(lambda: launch(times)) / times

    known = ("host to host", "launch and wait", "chain, queued", "chain, recorded")
    return {(job, n): time_job(job, n) for job, n in jobs if job in known}


def against_all(command: str, halide: Path | None, has_torch: bool) -> None:
    """Each way to call saxpy, against the fastest of plain driver code, Halide and PyTorch."""
    rows = berth(command, "bench", "--part", "calls", *(["--baseline", str(halide)] if halide else []))["calls"]
    on_gpu = {(row["job"], row["n"]) for row in rows if "plain-cuda" in row.get("baselines", ())}
    torch_seconds = torch_calls(on_gpu) if has_torch else {}
    for row in rows:
        line = f"{row['job']:28}{row['n']:9} {row['device']:10}"
        if "reason" in row:
            print(line, row["reason"])
            continue
        others = row["baselines"]
        if "plain-cuda" in others and (row["job"], row["n"]) in torch_seconds:
            others["pytorch"] = torch_seconds[row["job"], row["n"]]
        worker = f"{row['worker_seconds'] * 1e6:10.3f}" if "worker_seconds" in row else " " * 10
        ratio = f"{min(others.values()) / row['seconds']:7.2f}x" if others else ""
        listed = ", ".join(f"{name} {each * 1e6:.3f}" for name, each in others.items())
        print(f"{line}{row['seconds'] * 1e6:11.3f} us {worker} {ratio}  {listed}")


def against_halide(library: Path, n: int) -> None:
    """Both work on the same arrays in this process, and take turns."""
    from halide_kernels import halide_jobs

    runtime = Runtime(library, "cpu")
    for kernel, (arguments, jobs) in halide_jobs(n).items():
        call, best = runtime.bind(kernel, arguments), min(jobs, key=seconds)
        rounds = [(seconds(call), seconds(best)) for _ in range(ROUNDS)]
        report(kernel, "cpu:0", "Halide", [ours for ours, _ in rounds], [theirs for _, theirs in rounds])


def against_pocl(command: str, device: str, n: int) -> None:
    ratios = []
    for kernel in (entry["name"] for entry in berth(command, "kernels")["kernels"]):
        items = {"matmul": 1 << 20, "nbody": 1 << 13}.get(kernel, n)
        ours, theirs = (berth_seconds(command, each, kernel, items) for each in ("cpu", device))
        ratios.append(report(kernel, "cpu:0", "PoCL", [ours], [theirs]))
    print(f"geometric mean against PoCL: {statistics.geometric_mean(ratios):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("berth", help="the path of the berth command")
    parser.add_argument("--peers", default="calls,torch,halide,pocl", help="which to time (default: %(default)s)")
    parser.add_argument("--size", type=int, default=1 << 24, help="the items on the CPU (default: %(default)s)")
    parser.add_argument("--halide", type=Path, help="for calls: the library that halide_baseline.py built")
    options = parser.parse_args()
    found = berth(options.berth, "devices")
    devices = found["devices"]
    cpu_plugin = next(Path(plugin["path"]) for plugin in found["plugins"] if plugin["name"] == "cpu")
    library = cpu_plugin.parents[2] / "libberth.so"
    cuda = [device["id"] for device in devices if device["id"].startswith("cuda:")]
    pocl = [device["id"] for device in devices if "PoCL" in device["driver"]]
    has_torch = bool(cuda and importlib.util.find_spec("torch"))
    peers: dict[str, tuple[object, Job]] = {
        "calls": (True, lambda: against_all(options.berth, options.halide, has_torch)),
        "torch": (has_torch, lambda: against_torch(options.berth, cuda[0])),
        "halide": (importlib.util.find_spec("halide"), lambda: against_halide(library, options.size)),
        "pocl": (pocl, lambda: against_pocl(options.berth, pocl[0], options.size)),
    }
    for name in options.peers.split(","):
        is_there, compare = peers[name]
        if is_there:
            compare()
        else:
            print(f"{name}: skipped, since it or its device is not here")


if __name__ == "__main__":
    main()
