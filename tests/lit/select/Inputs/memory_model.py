"""Compares swell's cache controls and waits with llc's, for every kind of access, ordering and scope."""

import itertools
import re
import subprocess
import sys
from collections.abc import Iterator

SCOPES = ["wavefront", "workgroup", "agent", "", "workgroup-one-as", "agent-one-as", "one-as"]
POLICY = re.compile(r"\b(glc|slc|dlc|sc0|sc1|nt|th:\w+|scope:\w+)\b")
COUNTERS = {"vmcnt": "load", "loadcnt": "load", "vscnt": "store", "storecnt": "store", "lgkmcnt": "ds", "dscnt": "ds"}

# An instruction with its cache controls, and the counters that are drained just before it.
Step = tuple[str, frozenset[str]]


def accesses() -> Iterator[tuple[int, str]]:
    """The address space and the instruction of each case."""
    for scope in SCOPES:
        within = f'syncscope("{scope}")' if scope else ""
        for ordering in ("acquire", "release", "seq_cst"):
            yield 1, f"fence {within} {ordering}"
        for space in (0, 1, 3):
            pointer = f"ptr addrspace({space}) %p"
            for ordering in ("monotonic", "acquire", "seq_cst"):
                yield space, f"%x = load atomic i32, {pointer} {within} {ordering}, align 4"
            for ordering in ("monotonic", "release"):
                yield space, f"store atomic i32 %v, {pointer} {within} {ordering}, align 4"
            for result, ordering in itertools.product(("%x = ", "%unused = "), ("acquire", "acq_rel")):
                yield space, f"{result}atomicrmw xchg {pointer}, i32 %v {within} {ordering}"
    for space in (0, 1, 3, 5):
        for volatile, hint in (("volatile", ""), ("", ", !nontemporal !0"), ("volatile", ", !nontemporal !0")):
            yield space, f"%x = load {volatile} i32, ptr addrspace({space}) %p{hint}"
            yield space, f"store {volatile} i32 %v, ptr addrspace({space}) %p{hint}"


def function(number: int, space: int, access: str) -> str:
    """The access between two markers, with a load, a store and an LDS store still under way."""
    return f"""define i32 @f{number}(ptr addrspace({space}) %p, i32 %v, ptr addrspace(1) %g, ptr addrspace(3) %l) {{
  %early = load atomic i32, ptr addrspace(1) %g syncscope("wavefront") monotonic, align 4
  store atomic i32 %v, ptr addrspace(1) %g syncscope("wavefront") monotonic, align 4
  store atomic i32 %v, ptr addrspace(3) %l syncscope("wavefront") monotonic, align 4
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.s.sleep(i32 1)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  {access}
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.s.sleep(i32 2)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %r = add i32 %early, {"%x" if access.startswith("%x") else "%v"}
  ret i32 %r
}}
"""


def steps(code: str) -> list[Step]:
    found: list[Step] = []
    drained: set[str] = set()
    for line in [*code.splitlines(), "end"]:
        opcode = (line.split() or [""])[0]
        if opcode.startswith("s_wait"):
            drained |= {kind for name, kind in COUNTERS.items() if name in line}
        elif re.match(r"buffer_|global_|flat_|scratch_|ds_|end", opcode):
            found.append((" ".join([opcode, *POLICY.findall(line)]), frozenset(drained)))
            drained = set()
    return found


def compile_cases(compiler: str, flags: list[str], module: str) -> list[list[Step]]:
    command = [compiler, "-mtriple=amdgcn-amd-amdhsa", *flags, "-o", "-", "-"]
    assembly = subprocess.run(command, input=module, text=True, stdout=subprocess.PIPE, check=True).stdout
    return [steps(code) for code in re.findall(r"s_sleep 1\n(.*?)s_sleep 2", assembly, re.DOTALL)]


def main() -> None:
    cases = list(accesses())
    module = "".join(function(number, *case) for number, case in enumerate(cases)) + "!0 = !{i32 1}\n"
    ours, theirs = (compile_cases(compiler, sys.argv[1:], module) for compiler in ("swellc", "llc"))
    differences = [
        f"{access}\n  swell: {mine}\n  llc:   {reference}"
        for (_, access), mine, reference in zip(cases, ours, theirs, strict=True)
        if len(mine) != len(reference)
        or any(a[0] != b[0] or not a[1] >= b[1] for a, b in zip(mine, reference, strict=True))
    ]
    if differences:
        sys.exit("\n".join(differences))


if __name__ == "__main__":
    main()
