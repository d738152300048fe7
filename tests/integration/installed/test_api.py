import random
import signal
import subprocess

import numpy as np
import pytest
import swell

SHIFT = """
define amdgpu_kernel void @shift(ptr addrspace(1) %out, ptr addrspace(1) %in, i16 %amount) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %wide = sext i16 %amount to i32
  %y = add i32 %x, %wide
  store i32 %y, ptr addrspace(1) %to
  ret void
}
"""
STORE = """
define amdgpu_kernel void @store(ptr addrspace(1) %out, {type} %value) {{
  store {type} %value, ptr addrspace(1) %out
  ret void
}}
"""
SPIN = """
define amdgpu_kernel void @spin(ptr addrspace(1) %out) "uniform-work-group-size"="true" {
  br label %loop
loop:
  store volatile i32 1, ptr addrspace(1) %out
  br label %loop
}
"""


def llvm(*command: str, given: bytes) -> bytes:
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def bits_passed(code: swell.Compiled | bytes, value: object) -> int:
    out = np.zeros(1, np.uint64)
    swell.run(code, "store", [out, value], grid=1, block=1)
    return int(out[0])


@pytest.mark.parametrize(
    ("type", "value", "bits"),
    [
        ("bfloat", 3.0, 0x4040),
        ("bfloat", np.float16(3), 0x4040),
        ("bfloat", 1 + 2**-8 + 2**-40, 0x3F81),  # rounding twice would give 0x3F80
        ("bfloat", np.uint16(0x1234), 0x1234),
        ("half", 3, 0x4200),
        ("half", -float("inf"), 0xFC00),
        ("float", 1, 0x3F800000),
        ("float", np.int32(1), 0x3F800000),
        ("double", True, 0x3FF << 52),
        ("i1", True, 1),
        ("i32", np.int64(-2), 0xFFFFFFFE),
        ("<2 x i16>", b"abcd", 0x64636261),
    ],
)
def test_a_number_takes_the_parameters_type(type: str, value: object, bits: int) -> None:
    assert bits_passed(swell.compile(STORE.format(type=type), "gfx942").code, value) == bits


@pytest.mark.parametrize(
    ("type", "value", "error"),
    [
        ("i32", 1.0, TypeError),
        ("i32", np.float32(1), TypeError),
        ("<2 x half>", 1.0, TypeError),
        ("double", np.zeros(1), TypeError),
        ("half", 70000, ValueError),
        ("i1", 2, ValueError),
    ],
)
def test_a_number_that_would_change_raises(type: str, value: object, error: type[Exception]) -> None:
    with pytest.raises(error, match="argument 1 is"):
        bits_passed(swell.compile(STORE.format(type=type), "gfx942"), value)


def test_another_compilers_code_needs_typed_numbers(tmp_path) -> None:
    flags = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", f"-o={tmp_path}/store.o"]
    llvm("llc-22", *flags, given=STORE.format(type="float").encode())
    code = llvm("ld.lld-22", "-shared", f"{tmp_path}/store.o", "-o", "-", given=b"")
    assert bits_passed(code, np.float32(1)) == 0x3F800000
    with pytest.raises(TypeError, match="pass a NumPy scalar"):
        bits_passed(code, 1)


def test_a_signal_stops_a_run() -> None:
    code, out = swell.compile(SPIN, "gfx900"), np.zeros(1, np.int32)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        swell.run(code, "spin", [out], grid=1, block=1, instruction_limit=1 << 62)
    assert not out.any()


def test_a_kernel_may_forbid_partial_work_groups() -> None:
    with pytest.raises(swell.RunError, match="work-group"):
        swell.run(swell.compile(SPIN, "gfx900"), "spin", [np.zeros(1, np.int32)], grid=3, block=2)


def test_a_bounds_report_names_the_argument() -> None:
    code, data = swell.compile(SHIFT, "gfx900"), np.zeros(16, np.int32)
    for arrays, name in ([data[:8], data[8:11]], 1), ([data[8:], data[:3]], 1), ([data[8:11], data[:8]], 0):
        with pytest.raises(swell.RunError, match=f"argument {name}"):
            swell.run(code, "shift", [*arrays, 1], grid=4, block=4)


def test_bitcode_compiles_as_text_does_and_damage_raises() -> None:
    bitcode = llvm("llvm-as-22", given=SHIFT.encode())
    assert swell.compile(bitcode, "gfx900", assembly=True) == swell.compile(SHIFT, "gfx900", assembly=True)
    choose, errors = random.Random(1), set()
    for _ in range(400):
        damaged = bytearray(bitcode)
        damaged[choose.randrange(4, len(bitcode))] ^= 1 << choose.randrange(8)
        try:
            swell.compile(damaged, "gfx900")
        except swell.CompileError as error:
            errors.add(str(error))
    assert any(error.startswith("the bitcode is damaged: LLVM's reader faulted") for error in errors)


def test_overlapping_arrays_stay_one_memory() -> None:
    data = np.arange(6, dtype=np.int32)
    assert swell.run(swell.compile(SHIFT, "gfx900"), "shift", [data[:4], data[2:], -1], grid=4, block=4) > 0
    assert data.tolist() == [1, 2, 3, 4, 4, 5]


def test_a_fault_raises_and_leaves_the_arrays() -> None:
    out = np.zeros(3, np.int32)
    with pytest.raises(swell.RunError, match="lane 3"):
        swell.run(swell.compile(SHIFT, "gfx900"), "shift", [out, np.ones(4, np.int32), 1], grid=4, block=4)
    assert not out.any()


def test_wrong_arguments_are_named() -> None:
    code, data = swell.compile(SHIFT, "gfx900"), np.zeros(8, np.int32)
    with pytest.raises(TypeError, match="takes 3 arguments"):
        swell.run(code, "shift", [data], grid=1, block=1)
    with pytest.raises(ValueError, match="argument 2 is 70000"):
        swell.run(code, "shift", [data, data, 70000], grid=1, block=1)
    with pytest.raises(ValueError, match="argument 1 is not a contiguous"):
        swell.run(code, "shift", [data, data[::2], 0], grid=1, block=1)
    with pytest.raises(swell.RunError, match="no kernel 'other'"):
        swell.run(code, "other", [], grid=1, block=1)


def test_bad_ir_raises() -> None:
    with pytest.raises(swell.CompileError, match="line 1"):
        swell.compile("nonsense", "gfx900")
    with pytest.raises(swell.CompileError, match="line 1"):
        swell.check("nonsense", "gfx900")


def test_check_agrees() -> None:
    assert [(verdict.name, verdict.verdict) for verdict in swell.check(SHIFT, "gfx1100")] == [("shift", "agree")]


def test_optimizing_and_linking(tmp_path):
    library = tmp_path / "library.ll"
    library.write_text("define i32 @twice(i32 %x) {\n  %y = shl i32 %x, 1\n  ret i32 %y\n}")
    ir = SHIFT.replace("add i32 %x, %wide", "call i32 @twice(i32 %x)") + "declare i32 @twice(i32)"
    compiled = swell.compile(ir, "gfx942", optimize=True, link=[library], assembly=True)
    assert "s_swappc" not in compiled.assembly
    numbers = np.arange(64, dtype=np.int32)
    swell.run(compiled, "shift", [numbers, numbers, 0], grid=64, block=64)
    assert list(numbers) == list(range(0, 128, 2))
    assert [verdict.verdict for verdict in swell.check(ir, "gfx942", optimize=True, link=[library])] == ["agree"]
