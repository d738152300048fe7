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
