"""comgr.py CODE_OBJECT: prints the target and the kernels that AMD's own library finds in a code object."""

import ctypes
import sys
from pathlib import Path

EXECUTABLE = 8
SYMBOL_SIZE = 3
library = ctypes.CDLL("libamd_comgr.so.2")


def call(name: str, *arguments: object) -> None:
    if status := getattr(library, f"amd_comgr_{name}")(*arguments):
        sys.exit(f"{name} fails with status {status}")


def handle(name: str, *arguments: object) -> ctypes.c_uint64:
    result = ctypes.c_uint64()
    call(name, *arguments, ctypes.byref(result))
    return result


def text(node: ctypes.c_uint64, key: bytes) -> str:
    value = handle("metadata_lookup", node, key)
    size, characters = ctypes.c_size_t(), ctypes.create_string_buffer(1024)
    call("get_metadata_string", value, ctypes.byref(size), None)
    call("get_metadata_string", value, ctypes.byref(size), characters)
    return characters.value.decode()


contents = Path(sys.argv[1]).read_bytes()
data = handle("create_data", EXECUTABLE)
call("set_data", data, ctypes.c_size_t(len(contents)), contents)
root = handle("get_data_metadata", data)
print(text(root, b"amdhsa.target"))
kernels = handle("metadata_lookup", root, b"amdhsa.kernels")
for index in range(handle("get_metadata_list_size", kernels).value):
    kernel = handle("index_list_metadata", kernels, ctypes.c_size_t(index))
    descriptor = text(kernel, b".symbol")
    symbol = handle("symbol_lookup", data, descriptor.encode())
    print(descriptor, handle("symbol_get_info", symbol, SYMBOL_SIZE).value)
