"""waiting.py COUNT: prints a function in which lanes wait for COUNT blocks at once, twice in each round of a loop."""

import sys
from collections.abc import Iterator


def clean_ups(name: str, first: str, count: int) -> Iterator[str]:
    """Early exits into a chain of blocks, each with a value and a condition. Every seventh test is uniform."""
    yield f"br label %{name}.try0"
    for i in range(count):
        yield f"{name}.try{i}:"
        yield f"%{name}.mixed{i} = mul i32 {f'%{name}.v{i - 1}' if i else first}, 1664525"
        yield f"%{name}.v{i} = add i32 %{name}.mixed{i}, {1013904223 + i}"
        yield f"%{name}.flag{i} = icmp slt i32 %{name}.mixed{i}, 0"
        if i % 7 == 6:
            yield f"%{name}.leaves{i} = icmp eq i32 %stop, {i}"
        else:
            yield f"%{name}.leaves{i} = icmp ult i32 %{name}.v{i}, {2**32 // count}"
        yield f"br i1 %{name}.leaves{i}, label %{name}.undo{i}, label %{name}.try{i + 1}"
    yield f"{name}.try{count}:\nbr label %{name}.undo0"
    for i in range(count):
        before = f"%{name}.undo{i - 1}" if i else f"%{name}.try{count}"
        value, flag = (f"%{name}.r{i - 1}", f"%{name}.odd{i - 1}") if i else (first, "true")
        yield f"{name}.undo{i}:"
        yield f"%{name}.w{i} = phi i32 [%{name}.v{i}, %{name}.try{i}], [{value}, {before}]"
        yield f"%{name}.f{i} = phi i1 [%{name}.flag{i}, %{name}.try{i}], [{flag}, {before}]"
        yield f"%{name}.step{i} = select i1 %{name}.f{i}, i32 {i + 1}, i32 {5 * i + 3}"
        yield f"%{name}.r{i} = add i32 %{name}.w{i}, %{name}.step{i}"
        yield f"%{name}.odd{i} = trunc i32 %{name}.r{i} to i1"
        yield f"br label %{name}.undo{i + 1}"
    yield f"{name}.undo{count}:"


def function(count: int) -> Iterator[str]:
    yield "define i32 @waiting(i32 %x, i32 inreg %stop) {\nentry:\nbr label %loop\nloop:"
    yield f"%round = phi i32 [0, %entry], [%next, %b.undo{count}]"
    yield f"%carried = phi i32 [%x, %entry], [%b.r{count - 1}, %b.undo{count}]"
    yield from clean_ups("a", "%carried", count)
    yield from clean_ups("b", f"%a.r{count - 1}", count)
    yield "%next = add i32 %round, 1\n%rounds = and i32 %x, 3\n%again = icmp ult i32 %round, %rounds"
    yield f"br i1 %again, label %loop, label %done\ndone:\nret i32 %b.r{count - 1}\n}}"


print("\n".join(function(int(sys.argv[1]))))
