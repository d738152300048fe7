"""Takes each wait and s_nop in turn out of llc's code, and counts how often swell-run notices.

mutate.py FILE.bc LAUNCHES.json FOLDER PROCESSOR...
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

TRIPLE = "amdgcn-amd-amdhsa"


def run(lines: list[str], processor: str, launches: str, folder: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    assemble = ["llvm-mc", f"-triple={TRIPLE}", f"-mcpu={processor}", "-filetype=obj", "-o", str(folder / "code.o")]
    subprocess.run(assemble, input="\n".join(lines), text=True, check=True)
    subprocess.run(["ld.lld", "-shared", folder / "code.o", "-o", folder / "code"], check=True)
    command = ["swell-run", str(folder / "code"), "--launch", launches, *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def waits_in(lines: list[str], functions: set[str]) -> Iterator[int]:
    function = ""
    for index, line in enumerate(lines):
        if label := re.match(r"(\w+):", line):
            function = label[1]
        if function in functions and re.match(r"\s+s_(wait|nop)", line):
            yield index


def main() -> int:
    module, launches, folder, *processors = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for processor in processors:
        compile_command = ["llc", f"-mtriple={TRIPLE}", f"-mcpu={processor}", module, "-o", "-"]
        lines = subprocess.run(compile_command, capture_output=True, text=True, check=True).stdout.splitlines()
        whole = run(lines, processor, launches, Path(folder), "--trace")
        if whole.returncode:
            print(f"{processor}: llc's own code fails: {whole.stderr.splitlines()[-1]}")
            return 1
        waits = list(waits_in(lines, set(re.findall(r" (\w+)\+0x", whole.stderr))))
        missed = [
            index
            for index in waits
            if not run(lines[:index] + lines[index + 1 :], processor, launches, Path(folder)).returncode
        ]
        for index in missed:
            print(f"{processor}: unreported: {lines[index].strip()}, before {lines[index + 1].strip()}")
        print(f"{processor}: {len(waits) - len(missed)} of {len(waits)} reported")
    return 0


if __name__ == "__main__":
    sys.exit(main())
