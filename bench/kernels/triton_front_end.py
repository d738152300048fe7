"""triton_front_end.py SCRIPT ARGUMENT...: runs the script with a Triton that neither optimises nor generates code."""

import runpy
import sys

from triton.backends import backends

backend = backends["amd"].compiler
backend.make_llir.__globals__["llvm"].optimize_module = lambda *_: None
backend.make_amdgcn = staticmethod(lambda source, metadata, options: metadata.update(name="kernel") or "")
backend.make_hsaco = staticmethod(lambda *_: b"")
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
