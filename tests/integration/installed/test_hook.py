import multiprocessing
import os
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
import swell
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

VERSION = tuple(map(int, triton.__version__.split(".")[:2]))


@triton.jit
def fill(out, VALUE: tl.constexpr):
    tl.store(out + tl.arange(0, 64), VALUE)


@triton.jit
def with_a_directive(out, VALUE: tl.constexpr):
    value = tl.inline_asm_elementwise(".if 1\nv_mov_b32 $0, 1\n.endif", "=v", [], tl.int32, is_pure=True, pack=1)
    tl.store(out, value)


@triton.jit
def transpose(out, VALUE: tl.constexpr):
    places = out + tl.arange(0, VALUE)[:, None] * VALUE + tl.arange(0, VALUE)[None, :]
    tl.store(places, tl.trans(tl.load(places)))


def compile_kernel(value, kernel=fill):
    source = triton.compiler.ASTSource(kernel, {"out": "*i32", "VALUE": "constexpr"}, {"VALUE": value})
    return triton.compile(source, target=GPUTarget("hip", "gfx942", 64))


def is_swells(value, kernel=fill):
    return b"swell " in compile_kernel(value, kernel).asm["hsaco"]


@pytest.fixture(autouse=True)
def enabled():
    swell.triton.enable()


def test_the_cache_keeps_the_two_back_ends_apart():
    swell.triton.disable()
    assert not is_swells(1)
    swell.triton.enable()
    assert is_swells(1)
    assert "s_endpgm" in compile_kernel(1).asm["amdgcn"]


@pytest.mark.skipif(VERSION < (3, 6), reason="stage hooks came with Triton 3.6")
def test_a_users_hook_runs_and_may_edit_the_assembly(monkeypatch):
    def hook(backend, stages, options, language, capability):
        stage = stages["amdgcn"]
        stages["amdgcn"] = lambda source, metadata: stage(source, metadata).replace("0x12345678", "0x7e57ed17")

    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", hook)
    code = compile_kernel(0x12345678).asm["hsaco"]
    assert b"swell " in code and (0x7E57ED17).to_bytes(4, "little") in code


def test_a_refusal_raises_or_falls_back():
    with pytest.raises(swell.CompileError, match="with_a_directive"):
        compile_kernel(2, with_a_directive)
    swell.triton.enable(strict=False)
    for _ in "cold", "warm":
        with pytest.warns(swell.triton.FallbackWarning, match="kernel 'with_a_directive'") as caught:
            kernel = compile_kernel(2, with_a_directive)
        assert len(caught) == 1
        assert b"swell " not in kernel.asm["hsaco"]
        assert kernel.metadata.compiled_by == "llvm" and "directive" in kernel.metadata.fallback_reason


def test_another_build_does_not_share_the_cache(monkeypatch):
    first = compile_kernel(3)
    assert compile_kernel(3).hash == first.hash and compile_kernel(3).metadata.compiled_by == "swell"
    monkeypatch.setattr(swell.triton, "build_id", "another")
    swell.triton.enable()
    assert compile_kernel(3).hash != first.hash


def test_swells_optimiser_takes_the_place_of_llvms(monkeypatch):
    def is_optimised(kernel):
        return ") local_unnamed_addr" in kernel.asm["llir"]

    assert is_swells(40) and not is_optimised(compile_kernel(40))
    swell.triton.disable()
    assert is_optimised(compile_kernel(40))
    monkeypatch.setenv("SWELL_OPTIMIZE", "0")
    swell.triton.enable()
    assert is_swells(40) and is_optimised(compile_kernel(40))


def test_llvms_optimiser_runs_for_who_asks_something_of_it(monkeypatch, capfd):
    monkeypatch.setenv("LLVM_IR_ENABLE_DUMP", "1")
    assert is_swells(41)
    assert "IR Dump After InstCombinePass" in capfd.readouterr().err


def test_what_only_llvms_optimiser_can_take_is_no_refusal(monkeypatch):
    def refuse_to_optimise(*arguments, optimize, **keywords):
        if optimize:
            raise swell.CompileError("not this one")
        return swell.compile(*arguments, **keywords)

    monkeypatch.setattr(swell.triton, "compile", refuse_to_optimise)
    assert is_swells(42)


def test_the_occupancy_counts_dynamic_lds():
    metadata = compile_kernel(128, transpose).metadata
    groups = 65536 // metadata.shared  # of four waves, so one for each SIMD
    assert metadata.occupancy <= groups < 8
    assert metadata.occupancy == groups or VERSION < (3, 6)  # where registers limit it further
    assert metadata.vgprs > 0 and metadata.spilled_vgprs == 0


def test_after_fork_and_from_threads():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all(pool.map(is_swells, range(20, 22)))
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_swells, range(10, 14)))


def test_the_environment_variable():
    swell.triton.disable()
    script = "import test_hook; assert test_hook.is_swells(30)"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"SWELL_TRITON": "1"}, check=True)


def hash_of_a_kernel():
    return compile_kernel(31).hash


def test_workers_get_swell_and_its_options(monkeypatch):
    """torch.compile's workers are new interpreters too."""
    stopped = []
    inductor = types.SimpleNamespace(shutdown_compile_workers=lambda: stopped.append(True))
    monkeypatch.setitem(sys.modules, "torch._inductor.async_compile", inductor)
    for _ in range(2):
        swell.triton.enable(opt_level=1)
    assert len(stopped) == 1
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(hash_of_a_kernel) == hash_of_a_kernel()


def test_a_triton_with_other_hooks_is_refused(monkeypatch):
    swell.triton.disable()
    monkeypatch.setattr(swell.triton, "_originals", {})
    monkeypatch.setattr(triton.backends.backends["amd"].compiler, "make_hsaco", staticmethod(lambda src: src))
    with pytest.raises(swell.Error, match="cannot hook this Triton, which has no HIPBackend.make_hsaco"):
        swell.triton.enable()


def test_stages_that_pass_swell_by_are_noticed(monkeypatch):
    backend = triton.backends.backends["amd"].compiler
    monkeypatch.setattr(backend, "make_amdgcn", swell.triton._originals["make_amdgcn"])
    monkeypatch.setattr(backend, "make_hsaco", staticmethod(lambda *_: b""))
    with pytest.raises(swell.CompileError, match="did not call swell"):
        compile_kernel(32)
