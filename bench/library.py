"""Compile time and memory of the C API."""

import ctypes
import os
import statistics
import time
from pathlib import Path

from setting import Setting
from shapes import SEEDS, count_instructions, dependent_chain
from table import Table


def resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


def report_library(setting: Setting) -> None:
    """the time for a small kernel in process, and how much many compiles grow the process"""
    library = ctypes.CDLL(str(setting.build / "lib/libswell.so"))
    library.swell_options_create.restype = ctypes.c_void_p
    library.swell_compile.restype = ctypes.c_void_p
    library.swell_result_error.restype = ctypes.c_char_p
    options = ctypes.c_void_p(library.swell_options_create())
    library.swell_options_set(options, b"mcpu", setting.processor.encode())

    def seconds_for(ir: bytes) -> float:
        started = time.perf_counter()
        result = ctypes.c_void_p(library.swell_compile(ir, ctypes.c_size_t(len(ir)), options))
        if error := library.swell_result_error(result):
            raise SystemExit(error.decode())
        library.swell_result_destroy(result)
        return time.perf_counter() - started

    text = dependent_chain(24, SEEDS["divergent"])
    count = setting.sized(10_000)
    columns = {"median ms": "{:.3f}", f"KiB more after {count} compiles": "{}"}
    table = Table(f"{count_instructions(text)} IR instructions", columns)
    for name, ir in ("text", text.encode()), ("bitcode", setting.assemble(text).read_bytes()):
        median = statistics.median(seconds_for(ir) for _ in range(setting.sized(500)))
        before = resident_kib()
        for _ in range(count):
            seconds_for(ir)
        table.add(name, 1000 * median, resident_kib() - before)
    library.swell_options_destroy(options)
