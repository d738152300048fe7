"""Runs each intrinsic that swell takes for a processor, on the same random bits as llc's code for it."""

import random
import subprocess
import sys
from pathlib import Path

import kernels

LARGEST_VALUE = 128


def make_kernel(name: str, signature: str, generator: random.Random) -> str:
    intrinsic, types = signature.split(": ")
    result, *operands = types.split(", ")
    loads, later_uses, arguments = "", "", []
    for index, operand in enumerate(operands):
        if operand.endswith("#"):
            arguments.append(operand.replace("#", str(generator.randrange(2 if operand == "i1 #" else 4))))
        elif " " in operand and not operand.endswith(">"):
            arguments.append(operand)
        else:
            row = f"[64 x [{LARGEST_VALUE} x i8]]"
            loads += f"""  %at{index} = getelementptr {row}, ptr addrspace(1) %in, i32 {index}, i32 %id
  %v{index} = load {operand}, ptr addrspace(1) %at{index}, align 16
"""
            arguments.append(f"{operand} %v{index}")
            if "2xpk16" in intrinsic:  # or llc 22 would let the result overlap it, which the hardware forbids
                later_uses += f"  store volatile {operand} %v{index}, ptr addrspace(1) %at{index}, align 16\n"
    return f"""define amdgpu_kernel void @{name}(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
{loads}  %r = call {result} @llvm.amdgcn.{intrinsic}({", ".join(arguments)})
  %at = getelementptr [{LARGEST_VALUE} x i8], ptr addrspace(1) %out, i32 %id
  store {result} %r, ptr addrspace(1) %at, align 16
{later_uses}  ret void
}}
"""


def is_supported(text: str, processor: str) -> bool:
    command = ["swellc", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-verify-machineinstrs", "-o", "-", "-"]
    outcome = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if outcome.returncode != 0 and processor not in outcome.stderr:
        raise RuntimeError(outcome.stderr)
    return outcome.returncode == 0


def main(folder: Path, processors: list[str]) -> None:
    generator = random.Random(1)
    signatures = Path(__file__).with_suffix(".txt").read_text().splitlines()[2:]
    # Bytes that make moderate numbers in every format, so that sums stay finite.
    data = bytes(generator.randrange(0x2C, 0x44) | generator.getrandbits(1) << 7 for _ in range(9 * 64 * LARGEST_VALUE))
    # WMMA on gfx11 wants the same factors in each row of 16 lanes.
    row = 16 * LARGEST_VALUE
    repeating = b"".join(data[start : start + row] * 4 for start in range(0, len(data), 4 * row))
    folder.mkdir(exist_ok=True)
    unused = set(signatures)
    for processor in processors:
        chosen = [s for s in signatures if is_supported(make_kernel("probe", s, generator), processor)]
        unused -= set(chosen)
        chosen = [s for s in chosen for _ in range(3 if "#" in s else 1)]
        module = "".join(make_kernel(f"k{index}", signature, generator) for index, signature in enumerate(chosen))
        inputs = repeating if processor.startswith("gfx11") else data
        launches = [kernels.launch(f"k{index}", 64, LARGEST_VALUE, [inputs]) for index in range(len(chosen))]
        kernels.compile_module(module, processor, folder / "swell.hsaco")
        target = ("-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}")
        kernels.tool("llc", *target, "-O1", "-filetype=obj", "-o", folder / "llc.o", stdin=module)
        kernels.tool("ld.lld", "-shared", folder / "llc.o", "-o", folder / "llc.hsaco")
        ours, theirs = (kernels.run(folder / f"{name}.hsaco", launches) for name in ("swell", "llc"))
        for signature, got, wanted in zip(chosen, ours, theirs, strict=True):
            if got != wanted:
                print(f"{processor} differs: {signature}")
    print("never run:", sorted(unused))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
