"""These tests use swell as a user would: installed, from outside the checkout, and with fallback turned off."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ.get("SWELL_BUILD", ROOT / "build"))
os.environ["SWELL_STRICT"] = "1"


def call(*command: str | Path, cwd: Path | None = None, **environment: str) -> str:
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="session")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Where `cmake --install` has put swell."""
    folder = tmp_path_factory.mktemp("prefix")
    call("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="session", params=["wheel", "git"])
def python(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The interpreter of a fresh environment with swell installed. Triton and NumPy come from the outer one."""
    folder = tmp_path_factory.mktemp(request.param)
    call(sys.executable, "-m", "venv", "--system-site-packages", folder / "env")
    pip = [folder / "env/bin/python", "-m", "pip"]
    offline = ["--no-build-isolation", "--no-index", "--no-deps"]
    source = f"git+file://{ROOT}"
    # A build folder at the top of the sources, with paths taken as relative, finds the main build's objects in ccache.
    if request.param == "wheel":
        call(*pip, "wheel", *offline, "-Cbuild-dir=build-wheel", "-w", folder, ROOT, CCACHE_BASEDIR=str(ROOT))
        (source,) = folder.glob("swell-*.whl")
    clones = str(tmp_path_factory.getbasetemp())
    call(*pip, "install", *offline, "-Cbuild-dir=build", source, TMPDIR=clones, CCACHE_BASEDIR=clones)
    return folder / "env/bin/python"
