"""Runs the assembly snippets of a test file on swell-run: cases.py FILE FOLDER.

  ; CASE title: gfx900 gfx1100 [wave64] [waves=N] [depth=N] [.directive=VALUE]
  instruction ; = EXPRESSION     its first operand, or the register before the `=`, holds this in each `lane`
  instruction ; CURE             the case runs clean, and gives its report without this, or with a shorter s_nop
  ; REPORTS text

A snippet starts with its work-item's number in v0. s[4:5] and v[4:5] point to 1024 bytes that count from 0 to 255,
again and again. It has 256 bytes of LDS and 16 of scratch.
"""

import json
import re
import struct
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

OUTPUT, INPUT = 1 << 40, 2 << 40
SLOT_BYTES = 256


@dataclass
class Case:
    title: str
    options: list[str]
    lines: list[str] = field(default_factory=list)
    report: str = ""

    def option(self, name: str, default: int) -> int:
        return next((int(item.split("=")[1]) for item in self.options if item.startswith(f"{name}=")), default)


def read_cases(text: str) -> list[Case]:
    cases: list[Case] = []
    for line in text.splitlines():
        if line.startswith("; CASE "):
            title, _, options = line[7:].rpartition(": ")
            cases.append(Case(title, options.split()))
        elif line.startswith("; REPORTS "):
            cases[-1].report = line[10:]
        elif cases and line.strip():
            cases[-1].lines.append(line)
    return cases


def variants(case: Case) -> list[Case]:
    cures = [index for index, line in enumerate(case.lines) if line.endswith("; CURE")]
    found = [replace(case, report="") if cures else case]
    for index in cures:
        nop = re.search(r"s_nop ([1-9]\d*)", case.lines[index])
        shorter = [f"s_nop {int(nop[1]) - 1}"] if nop else []
        lines = case.lines[:index] + shorter + case.lines[index + 1 :]
        found.append(replace(case, title=f"{case.title}, without its cure", lines=lines))
    return found


def expectations(line: str) -> list[tuple[str, str, int]]:
    """The register, the expression and the shift of each dword that a line states."""
    stated = re.match(r"\s*(?:\S+ (\S+?)(?:,.*| .*)?|\S*)\s*; (\S+ )?= (.*)", line)
    if not stated:
        return []
    register = (stated[2] or stated[1]).strip()
    if span := re.fullmatch(r"(\w)\[(\d+):(\d+)\]", register):
        names = [f"{span[1]}{number}" for number in range(int(span[2]), int(span[3]) + 1)]
        return [(name, stated[3], 32 * index) for index, name in enumerate(names)]
    return [(register.removesuffix(".l").removesuffix(".h"), stated[3], 0)]


def record(register: str, slot: int, lanes: int) -> str:
    bits, mask, saved = (64, "exec", "s[40:41]") if lanes == 64 else (32, "exec_lo", "s40")
    return f"""s_mov_b{bits} {saved}, {mask}
      s_mov_b{bits} {mask}, -1
      v_mov_b32 v42, {register}
      v_mbcnt_lo_u32_b32 v40, -1, 0
      v_mbcnt_hi_u32_b32 v40, -1, v40
      v_lshlrev_b32 v40, 2, v40
      v_or_b32 v40, {slot * SLOT_BYTES}, v40
      v_mov_b32 v41, {OUTPUT >> 32}
      flat_store_dword v[40:41], v42
      s_mov_b{bits} {mask}, {saved}"""


def kernel_text(name: str, case: Case, processor: str, lanes: int) -> str:
    body, slot = [], 0
    for line in case.lines:
        body.append(line)
        for register, _, _ in expectations(line):
            body.append(record(register, slot, lanes))
            slot += 1
    has_own_scratch = re.match(r"gfx(94|95|9-4|11|12)", processor)
    directives = {
        "next_free_vgpr": 48,
        "next_free_sgpr": 48,
        "group_segment_fixed_size": 256,
        "private_segment_fixed_size": 16,
        "system_sgpr_workgroup_id_x": 0,
        "float_denorm_mode_32": 3,
        **({"accum_offset": 48, "next_free_vgpr": 96} if re.match(r"gfx9(0a|4|5|-4)", processor) else {}),
        **({"wavefront_size32": int(lanes == 32)} if processor.startswith("gfx1") else {}),
        **({"enable_private_segment": 1} if has_own_scratch else {}),
        **dict(item[1:].split("=") for item in case.options if item.startswith(".")),
    }
    prologue = ["s_mov_b32 s4, 0", f"s_mov_b32 s5, {INPUT >> 32}", "v_mov_b32 v4, 0", f"v_mov_b32 v5, {INPUT >> 32}"]
    code = "\n".join([*prologue, "s_nop 7", *body, "s_endpgm"])
    descriptor = "\n".join(f".amdhsa_{key} {value}" for key, value in directives.items())
    return f""".text\n.p2align 8\n.globl {name}\n.type {name},@function\n{name}:\n{code}
      .rodata\n.p2align 6\n.amdhsa_kernel {name}\n{descriptor}\n.end_amdhsa_kernel\n"""


def build(cases: list[Case], processor: str, lanes: int, path: Path) -> None:
    kernels = [
        {
            ".name": f"case{index}",
            ".symbol": f"case{index}.kd",
            ".kernarg_segment_size": 16,
            ".kernarg_segment_align": 8,
            ".group_segment_fixed_size": 256,
            ".private_segment_fixed_size": 16,
            ".wavefront_size": lanes,
            ".sgpr_count": 48,
            ".vgpr_count": 48,
            ".max_flat_workgroup_size": 1024,
            ".args": [{".offset": offset, ".size": 8, ".value_kind": "global_buffer"} for offset in (0, 8)],
        }
        for index in range(len(cases))
    ]
    text = "".join(kernel_text(f"case{index}", case, processor, lanes) for index, case in enumerate(cases))
    metadata = json.dumps({"amdhsa.version": [1, 2], "amdhsa.kernels": kernels})
    path.with_suffix(".s").write_text(
        f"{text}.text\n.fill 256, 4, 0\n.amdgpu_metadata\n{metadata}\n.end_amdgpu_metadata\n"
    )
    flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr=+wavefrontsize{lanes}", "-filetype=obj"]
    subprocess.run(["llvm-mc", *flags, path.with_suffix(".s"), "-o", path.with_suffix(".o")], check=True)
    subprocess.run(["ld.lld", "-shared", path.with_suffix(".o"), "-o", path], check=True)


def float_bits(code: str, value: float) -> int:
    return int.from_bytes(struct.pack(code, value), "little")


HELPERS = {
    "f16": lambda value: float_bits("<e", value),
    "f32": lambda value: float_bits("<f", value),
    "f64": lambda value: float_bits("<d", value),
    "memory": lambda start, size=4: int.from_bytes(bytes(at % 256 for at in range(start, start + size)), "little"),
    "inf": float("inf"),
}


def faults(case: Case, name: str, lanes: int, code: Path) -> list[str]:
    stated = [(line, *expectation) for line in case.lines for expectation in expectations(line)]
    buffers = [
        {"buffer": "", "size": SLOT_BYTES * len(stated), "address": OUTPUT},
        {"buffer": bytes(range(256)).hex() * 4, "address": INPUT},
    ]
    block = [lanes * case.option("waves", 1), 1, 1]
    grid = [block[0], 1, case.option("depth", 1)]
    done = subprocess.run(
        ["swell-run", code, "--launch=-", "--json", "--max-instructions=100000", *["--no-rules"] * bool(stated)],
        input=json.dumps({"kernel": name, "grid": grid, "block": block, "args": buffers}),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != bool(case.report) or case.report not in done.stderr:
        return [f"expected {case.report or 'no report'}, got {done.stderr.strip() or 'none'}"]
    output = bytes.fromhex(json.loads(done.stdout)[0]["buffers"]["0"])
    found = []
    for slot, (line, register, expression, shift) in enumerate(stated):
        for lane, actual in enumerate(struct.unpack_from(f"<{lanes}I", output, slot * SLOT_BYTES)):
            expected = eval(expression, {"lane": lane, **HELPERS}) >> shift & 0xFFFFFFFF
            if actual != expected:
                found.append(f"{line.strip()}: lane {lane} of {register} is {actual:#x}, not {expected:#x}")
                break
    return found


def main() -> int:
    groups: dict[tuple[str, int], list[Case]] = defaultdict(list)
    for case in read_cases(Path(sys.argv[1]).read_text()):
        for processor in (item for item in case.options if item.startswith("gfx")):
            is_wave32 = processor.startswith("gfx1") and "wave64" not in case.options
            groups[processor, 32 if is_wave32 else 64] += variants(case)
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    failed = not groups
    for (processor, lanes), cases in groups.items():
        code = folder / f"{processor}-{lanes}.hsaco"
        build(cases, processor, lanes, code)
        for index, case in enumerate(cases):
            for fault in faults(case, f"case{index}", lanes, code):
                print(f"{case.title}, on {processor}: {fault}")
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
