import re
from pathlib import Path

import pytest
from conftest import BUILD, HERE, ROOT, call


@pytest.mark.parametrize("library", ["swell::swell", "swell::static"])
def test_c_programs_compile_on_threads_and_survive_damage(prefix: Path, tmp_path: Path, library: str) -> None:
    call("cmake", "-S", HERE / "c", "-B", tmp_path, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLIBRARY={library}")
    call("cmake", "--build", tmp_path)
    call(tmp_path / "threads")

    call(ROOT / "scripts/opencl-to-ir", ROOT / "examples/histogram.cl", "-g", "-o", tmp_path / "sound.bc")
    apart, counts, trusted = call(tmp_path / "damage", "sound.bc", "1000", cwd=tmp_path).splitlines()
    assert apart == trusted and apart.startswith("histogram: ")
    assert re.fullmatch(r"[1-9]\d* compiled, [1-9]\d* refused, [1-9]\d* faulted", counts)
    assert not (tmp_path / "handler").is_symlink()


def test_pkg_config_finds_the_library(prefix: Path, tmp_path: Path) -> None:
    (folder,) = prefix.glob("**/pkgconfig")
    flags = call("pkg-config", "--cflags", "--libs", "swell", PKG_CONFIG_PATH=str(folder)).split()
    call("cc", HERE / "c/threads.c", "-pthread", *flags, "-o", tmp_path / "threads")
    call(tmp_path / "threads", LD_LIBRARY_PATH=str(folder.parent))


def test_the_libraries_export_only_the_api(prefix: Path) -> None:
    for name, table in ("libswell.so", "--dynamic"), ("libswell.a", "--extern-only"):
        (library,) = prefix.glob(f"**/{name}")
        listing = call("nm", table, "--defined-only", "--format=just-symbols", library)
        symbols = [line for line in listing.split() if not line.endswith(":")]
        assert "swell_compile" in symbols
        assert [symbol for symbol in symbols if not symbol.startswith("swell_")] == []


def test_the_deb_runs_the_example(tmp_path: Path) -> None:
    call("cpack", "-B", tmp_path, cwd=BUILD)
    (package,) = tmp_path.glob("*.deb")
    assert "llvm" not in call("dpkg-deb", "--field", package, "Depends").lower()
    call("dpkg-deb", "--extract", package, tmp_path)
    commands, examples = tmp_path / "usr/bin", tmp_path / "usr/share/doc/swell/examples"
    call(ROOT / "scripts/opencl-to-ir", examples / "saxpy.cl", "-o", tmp_path / "saxpy.bc")
    call(commands / "swellc", "-mcpu=gfx1100", "-filetype=hsaco", tmp_path / "saxpy.bc")
    assert "40.25" in call(commands / "swell-run", tmp_path / "saxpy.hsaco", "--launch", examples / "saxpy.json")
