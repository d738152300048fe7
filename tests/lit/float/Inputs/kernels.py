"""Builds, compiles and runs kernels that apply one operation to each element of their buffers."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

BLOCK = 64


def kernel(name: str, result: str, operands: Sequence[str], body: str, attributes: str = "") -> str:
    """`body` reads %a, %b and %c, of the types `operands`, and defines %r."""
    names = "abc"[: len(operands)]
    parameters = "".join(f", ptr addrspace(1) %{n}.all" for n in names)
    loads = "".join(
        f"  %{n}.at = getelementptr {t}, ptr addrspace(1) %{n}.all, i32 %id\n"
        f"  %{n} = load {t}, ptr addrspace(1) %{n}.at\n"
        for n, t in zip(names, operands, strict=True)
    )
    return f"""define amdgpu_kernel void @{name}(ptr addrspace(1) %out{parameters}) {attributes} {{
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, {BLOCK}
  %id = add i32 %first, %lane
{loads}  {body}
  %r.at = getelementptr {result}, ptr addrspace(1) %out, i32 %id
  store {result} %r, ptr addrspace(1) %r.at
  ret void
}}
"""


def launch(name: str, count: int, result_bytes: int, inputs: Sequence[bytes]) -> dict[str, object]:
    buffers = [{"buffer": data.hex(), "size": len(data)} for data in inputs]
    arguments = [{"buffer": "", "size": count * result_bytes}, *buffers]
    return {"name": name, "kernel": name, "grid": [count, 1, 1], "block": [BLOCK, 1, 1], "args": arguments}


def tool(*command: object, stdin: str | None = None) -> str:
    return subprocess.run([str(c) for c in command], input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def compile_module(text: str, processor: str, output: Path, kind: str = "hsaco") -> None:
    tool(
        "swellc", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-filetype={kind}", "-o", output, "-", stdin=text
    )


def run(code_object: Path, launches: Sequence[dict[str, object]]) -> list[bytes]:
    """The first buffer after each launch."""
    launch_file = code_object.with_suffix(".json")
    launch_file.write_text(json.dumps(launches))
    results = json.loads(tool("swell-run", code_object, "--launch", launch_file, "--json"))
    return [bytes.fromhex(result["buffers"]["0"]) for result in results]
