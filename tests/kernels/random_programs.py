#!/usr/bin/env python3
"""Writes seeded random kernels: random_programs.py OUTPUT SEED COUNT.

They use only what has the same bits on every backend, so `berth verify --tolerance 0` must find them all equal.
"""

import random
import sys
from pathlib import Path

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]
FLOATS = ["f16", "f32", "f64"]
EDGES = [0, 1, -1, 2, 7, 31, 32, 63, 64, 127, -128, 255, 32767, 2**31 - 1, -(2**31), 2**32 - 1, 2**63 - 1, -(2**63)]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.variables = {f"{kind}_{k}": kind for kind in INTEGERS + FLOATS for k in range(2)}
        self.counters = 0

    def leaf(self, kind):
        if self.random.random() < 0.8:
            return self.random.choice([name for name, its in self.variables.items() if its == kind])
        return f"{kind}({self.random.randint(-64, 64) / 8 if kind in FLOATS else self.random.choice(EDGES)})"

    def condition(self, depth):
        if depth > 1 and self.random.random() < 0.3:
            return f"({self.condition(depth - 1)} {self.random.choice(['&&', '||'])} !{self.condition(depth - 1)})"
        kind = self.random.choice(INTEGERS + FLOATS)
        operator = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        return f"({self.value(kind, depth - 1)} {operator} {self.value(kind, depth - 1)})"

    def value(self, kind, depth):
        if depth <= 0:
            return self.leaf(kind)
        a, b = (self.value(kind, depth - 1) for _ in range(2))
        other = self.value(self.random.choice(INTEGERS + FLOATS), depth - 1)
        forms = [f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"-({a})", f"abs({a})", f"min({a}, {b})", f"max({a}, {b})"]
        forms += [other, other, f"{self.condition(depth - 1)} ? {a} : {b}"]
        if kind in FLOATS:
            # A coarse grid within a small range keeps infinities and subnormals away.
            form = self.random.choice([*forms, f"floor({a})", f"rint({a})", f"trunc({a})"])
            return f"{kind}(trunc(clamp(f64({form}), -200.0, 200.0) * 64) * 0.015625)"
        forms += [f"{a} {operator} {b}" for operator in ("&", "|", "^", "<<", ">>")]
        forms += [f"{a} / ({b} | 1)", f"{a} % ({b} | 1)", f"~{a}", f"popcount({a})", f"clz({a})"]
        forms += [f"f32({a}) * 3", f"f64({a}) * 0.75"]
        return f"{kind}({self.random.choice(forms)})"

    def statement(self, depth, in_loop=False):
        choice = self.random.random()
        if depth > 0 and choice < 0.15:
            return f"if {self.condition(2)} {self.block(depth, in_loop)} else {self.block(depth, in_loop)}"
        if depth > 0 and choice < 0.25:
            self.counters += 1
            counter = f"k{self.counters}"
            bound = f"({self.leaf('i32')} & 3)"
            return f"for (i32 {counter} = 0; {counter} < {bound}; ++{counter}) {self.block(depth, True)}"
        if in_loop and choice < 0.4:
            return f"if {self.condition(1)} {self.random.choice(['break', 'continue'])};"
        name = self.random.choice(list(self.variables))
        return f"{name} = {self.value(self.variables[name], 2)};"

    def block(self, depth, in_loop):
        return "{ " + " ".join(self.statement(depth - 1, in_loop) for _ in range(2)) + " }"

    def kernel(self, name):
        outputs = ", ".join(f"out {kind} r_{kind}[2 * n]" for kind in INTEGERS + FLOATS)
        lines = [f"kernel {name}(i64 n, {outputs}) over (n) gpu_tile (64) {{", "each_item {"]
        for k, (variable, kind) in enumerate(self.variables.items()):
            start = f"f32(i8(pick(item, {k}))) * 0.125" if kind in FLOATS else f"pick(item, {k})"
            lines.append(f"{kind} {variable} = {kind}({start});")
        lines += [self.statement(2) for _ in range(24)]
        lines += [f"r_{kind}[2 * item + {variable[-1]}] = {variable};" for variable, kind in self.variables.items()]
        return "\n".join([*lines, "}", "}", ""])


PRELUDE = """
// Often an edge of some type's range, and otherwise any bits.
i64 pick(i64 position, i64 salt) {
  u64 h = u64(position * 31 + salt + 1) * 0x9E3779B97F4A7C15;
  h = (h ^ h >> 29) * 0xBF58476D1CE4E5B9;
  return h >> 63 != 0 ? i64(h * 5) : (i64(1) << i32(h >> 40 & 7) * 8 + 7) * i64(h >> 50 & 1) - i64(h >> 55 & 1);
}
"""

if __name__ == "__main__":
    seed, count = int(sys.argv[2]), int(sys.argv[3])
    kernels = [Program(1000 * seed + k).kernel(f"random{k}") for k in range(count)]
    Path(sys.argv[1]).write_text(PRELUDE + "\n".join(kernels))
