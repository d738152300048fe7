#!/usr/bin/env python3
"""Measures the C API on a small kernel, and swellc's threads on a module of many kernels."""

import argparse
import ctypes
import os
import statistics
import tempfile
import time
from pathlib import Path

from inputs import ROOT, Compiler


def kernel(name: str, instructions: int) -> str:
    """A kernel that loads a number, mixes it and stores it, in about so many IR instructions."""
    steps = instructions // 3 - 1
    mixing = "".join(
        f"  %a{i} = mul i32 %x{i}, {2 * i + 12345}\n  %b{i} = lshr i32 %a{i}, 7\n  %x{i + 1} = xor i32 %a{i}, %b{i}\n"
        for i in range(steps)
    )
    return f"""define amdgpu_kernel void @{name}(ptr addrspace(1) %data) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x0 = load i32, ptr addrspace(1) %place
{mixing}  store i32 %x{steps}, ptr addrspace(1) %place
  ret void
}}
"""


def resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


def report_in_process(build: Path, processor: str, count: int = 10_000) -> None:
    library = ctypes.CDLL(str(build / "lib/libswell.so"))
    library.swell_options_create.restype = library.swell_compile.restype = ctypes.c_void_p
    library.swell_result_error.restype = ctypes.c_char_p
    options = ctypes.c_void_p(library.swell_options_create())
    library.swell_options_set(options, b"mcpu", processor.encode())
    ir = kernel("small", 100).encode()

    def compile_once() -> float:
        started = time.perf_counter()
        result = ctypes.c_void_p(library.swell_compile(ir, ctypes.c_size_t(len(ir)), options))
        if error := library.swell_result_error(result):
            raise SystemExit(error.decode())
        library.swell_result_destroy(result)
        return time.perf_counter() - started

    median = statistics.median(compile_once() for _ in range(500))
    before = resident_kib()
    for _ in range(count):
        compile_once()
    print(f"100 IR instructions, as text, through the C API: {1000 * median:.2f} ms")
    print(f"{count} more compiles grew the process by {resident_kib() - before} KiB")


def report_threads(build: Path, processor: str) -> None:
    swell = Compiler(str(build / "bin/swellc"), (f"-mcpu={processor}",))
    text = "".join(kernel(f"k{index}", 1000) for index in range(200))
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "many.ll")
        source.write_text(text)
        Compiler("llvm-as-22", ()).run(source)
        one, two = (swell.cost(source.with_suffix(".bc"), f"-j{n}", repeats=5).wall_seconds for n in (1, 2))
    print(f"200 kernels: {1000 * one:.0f} ms on one thread, {1000 * two:.0f} ms on two ({one / two:.2f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mcpu", default="gfx1100")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    args = parser.parse_args()
    report_in_process(args.build, args.mcpu)
    report_threads(args.build, args.mcpu)


if __name__ == "__main__":
    main()
