"""Writes a hash of the sources as a string literal. Usage: build_id.py OUTPUT LLVM_VERSION SOURCE..."""

import hashlib
import sys
from pathlib import Path


def main() -> None:
    output, llvm_version, *sources = sys.argv[1:]
    digest = hashlib.sha256(llvm_version.encode())
    for source in sorted(sources):
        digest.update(source.encode() + hashlib.sha256(Path(source).read_bytes()).digest())
    Path(output).write_text(f'"{digest.hexdigest()[:16]}"\n')


if __name__ == "__main__":
    main()
