#!/usr/bin/env python3
"""Has the real compilers build the files that `berth check` is tested on, and that the fuzzers start from.

FOLDER gets one small file of each kind, and FOLDER/loads those that the GPU test hands to the driver.
"""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "scale.cu"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def gencode(*codes: str) -> list[str]:
    return [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]


class Toolkit:
    def __init__(self, nvcc: str, folder: Path) -> None:
        self.command = [nvcc, "-allow-unsupported-compiler", "-std=c++17", "-Wno-deprecated-gpu-targets"]
        self.help = self.nvcc("--help")
        release = re.findall(r"release (\d+\.\d+)", self.nvcc("--version"))[0]
        self.stem = f"{folder}/{release}"
        self.ptx = self.nvcc("-ptx", "-arch=compute_75", SOURCE, "-o", "/dev/stdout")
        self.targets = sorted(set(re.findall(r"'(sm_\d+[af]?)'", self.help)))

    def nvcc(self, *arguments: str | Path) -> str:
        return run(*self.command, *arguments)

    def write_ptx(self, target: str, version: str = "") -> Path:
        """Editing the PTX is many times quicker than compiling the source again."""
        text = self.ptx.replace(".target sm_75", f".target {target}")
        if version:
            text = re.sub(r"\.version \S+", f".version {version}", text)
        path = Path(f"{self.stem}-{target}{version and '-'}{version}.ptx")
        path.write_text(text)
        return path

    def fatbin(self, name: str, images: list[Path], *flags: str) -> None:
        specs = []
        for path in images:
            kind, target = "ptx" if path.suffix == ".ptx" else "elf", re.findall(r"sm_(\d+[af]?)", path.name)[0]
            specs.append(f"--image3=kind={kind},sm={target},file={path}")
        run(Path(self.command[0]).with_name("fatbinary"), "--64", f"--create={self.stem}-{name}.fatbin", *specs, *flags)

    def build_loads(self) -> None:
        ptx = {target: self.write_ptx(target) for target in self.targets}
        cubin = {target: path.with_suffix(".cubin") for target, path in ptx.items()}
        ptxas = Path(self.command[0]).with_name("ptxas")
        for target in self.targets:
            run(ptxas, "-w", f"-arch={target}", ptx[target], "-o", cubin[target])
        run(ptxas, "-c", "-arch=sm_90", ptx["sm_90"], "-o", f"{self.stem}-sm_90-relocatable.cubin")
        versions = ["7.0", "7.8", "8.0", "8.5", "8.6", "8.8", "9.0", "9.1", "9.4"]
        by_version = {version: self.write_ptx("sm_80", version) for version in versions}
        too_new = self.write_ptx("sm_90", "9.4")
        self.write_ptx("sm_90", "7.0")
        self.write_ptx("sm_35", "6.0")

        modes = {"plain": ["--compress=false"], "packed": ["--compress-all"]}
        if "--compress-mode" in self.help:
            modes |= {mode: ["--compress-all", f"--compress-mode={mode}"] for mode in ["speed", "balance", "size"]}
        for mode, flags in modes.items():
            for name, image in {"sm_80": cubin["sm_80"], "sm_90": cubin["sm_90"], "compute_80": ptx["sm_80"]}.items():
                self.fatbin(f"{name}-{mode}", [image], *flags)
        for target in [target for target in self.targets if target[-1] in "af"]:
            self.fatbin(target, [cubin[target], ptx[target]])
        self.fatbin("every-cubin", list(cubin.values()))
        self.fatbin("all-but-sm_90", [path for target, path in cubin.items() if not target.startswith("sm_90")])
        self.fatbin("cubin-and-newer-ptx", [cubin["sm_90"], too_new])
        self.fatbin("old-and-newer-ptx", [by_version["7.0"], too_new])
        self.fatbin("newer-before-old-ptx", [too_new, by_version["7.0"]])
        self.fatbin("newer-and-old-ptx", [by_version["9.4"], self.write_ptx("sm_90", "7.8")])


def build_programs(toolkit: Toolkit, folder: Path) -> None:
    def compile_object(name: str, *flags: str) -> Path:
        toolkit.nvcc("-Xcompiler=-fPIC", *flags, SOURCE, "-o", folder / name)
        return folder / name

    # Each is linked for sm_80 alone, so nvcc adds an empty module that no other device can load.
    def link(name: str, *inputs: str | Path) -> None:
        toolkit.nvcc("-shared", "-Xlinker=-s,-z,noseparate-code", *gencode("sm_80"), *inputs, "-o", folder / name)

    portable = compile_object("portable.o", "-c", *gencode("sm_80", "compute_80"))
    fixed = compile_object("a-member-with-a-long-name.o", "-c", *gencode("sm_80"))
    relocatable = compile_object("relocatable.o", "-dc", *gencode("sm_80", "compute_80"))
    link("loads/portable.so", portable)
    link("loads/fixed.so", fixed)
    link("loads/relinked.so", relocatable)
    link("relinked.so", relocatable, "-cudart=shared", "-cudadevrt=none")
    toolkit.nvcc("-fatbin", "-dc", *gencode("lto_80"), SOURCE, "-o", folder / "sm_80.lto")
    run("ar", "rcs", folder / "two.a", portable, fixed)
    for kind in ["sm_90.cubin", "sm_80.ptx", "sm_90-packed.fatbin", "sm_90-plain.fatbin", "old-and-newer-ptx.fatbin"]:
        shutil.copy(f"{toolkit.stem}-{kind}", folder / kind)
    if "--compress-mode" in toolkit.help:
        shutil.copy(f"{toolkit.stem}-sm_90-speed.fatbin", folder / "sm_90-lz4.fatbin")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stamp", type=Path, help="written last; FOLDER is `samples`, beside it")
    parser.add_argument("pack", type=Path, help="an object from berth-compile")
    parser.add_argument("--glslc")
    parser.add_argument("--nvcc", action="append", default=[], help="the first also builds the programs")
    given = parser.parse_args()
    folder = given.stamp.resolve().with_name("samples")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / "samples", folder)
    (folder / "loads").mkdir()

    run("objcopy", f"--dump-section=.berth.manifest={folder}/pack.manifest", given.pack, folder / "pack.o")
    run("ar", "rcs", folder / "pack.a", folder / "pack.o")
    for shader in folder.glob("*.comp") if given.glslc else []:
        run(given.glslc, "--target-env=vulkan1.2", shader, "-o", shader.with_suffix(".spv"))
    toolkits = [Toolkit(nvcc, folder / "loads") for nvcc in given.nvcc]
    for toolkit in toolkits:
        toolkit.build_loads()
    if toolkits:
        build_programs(toolkits[0], folder)
    given.stamp.touch()


if __name__ == "__main__":
    main()
