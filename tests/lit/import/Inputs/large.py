"""large.py SHAPE [SIZE]: prints a module that is deep or large in one way."""

import sys
from collections.abc import Iterator

KERNEL = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n%id = call i32 @llvm.amdgcn.workitem.id.x()"


def chain(length: int = 100_000) -> Iterator[str]:
    yield KERNEL
    yield "%v0 = add i32 %id, 1"
    for step in range(length):
        yield f"%v{step + 1} = {('add', 'xor', 'mul')[step % 3]} i32 %v{step}, %id"
    yield f"store i32 %v{length}, ptr addrspace(1) %out\nret void\n}}"


def loops(depth: int = 1000) -> Iterator[str]:
    yield KERNEL
    yield "br label %head0\nhead0:\nbr label %head1"
    for level in range(1, depth + 1):
        yield f"head{level}:\n%i{level} = phi i32 [0, %head{level - 1}], [%next{level}, %latch{level}]"
        yield f"br label %head{level + 1}" if level < depth else f"br label %latch{level}"
    for level in range(depth, 0, -1):
        yield f"latch{level}:\n%next{level} = add i32 %i{level}, 1"
        yield f"store volatile i32 %next{level}, ptr addrspace(1) %out"
        yield f"%more{level} = icmp ult i32 %next{level}, %id"
        yield f"br i1 %more{level}, label %head{level}, label %latch{level - 1}"
    yield "latch0:\nret void\n}"


def metadata(depth: int = 150_000) -> Iterator[str]:
    yield f"{KERNEL}\nret void\n}}\n!named = !{{!0}}"
    yield from (f"!{level} = !{{!{level + 1}}}" for level in range(depth))
    yield f"!{depth} = !{{}}"


def products(count: int = 2000) -> Iterator[str]:
    yield "define i4096 @f(i4096 %v0) {"
    yield from (f"%v{step + 1} = mul i4096 %v{step}, %v0" for step in range(count))
    yield f"ret i4096 %v{count}\n}}"


def holders(count: int = 10_000) -> Iterator[str]:
    """Many named types that each hold one wide type."""
    yield from (f"%leaf{index} = type {{i32}}" for index in range(count))
    yield "%wide = type {" + ", ".join(f"%leaf{index}" for index in range(count)) + "}"
    yield from (f"%holder{index}=type{{%wide}}" for index in range(count))


SHAPES = {shape.__name__: shape for shape in (chain, loops, metadata, products, holders)}
print("\n".join(SHAPES[sys.argv[1]](*map(int, sys.argv[2:]))))
