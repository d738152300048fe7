"""Modules that grow along one axis each.

A shape takes a size, and the name of a value to compute from: one for each lane, or one for the whole wave.
"""

import random
from collections.abc import Callable, Iterable, Iterator
from string import Template

Lines = Iterator[str]
Shape = Callable[[int, str], str]
SEEDS = {"divergent": "%lane", "uniform": "%wave"}
SHAPES: dict[str, tuple[Shape, int]] = {}
GLOBAL = "ptr addrspace(1)"
# It leaves a wave all the registers that it can address, accumulation registers too.
SMALL_GROUP = '"amdgpu-flat-work-group-size"="128,128"'
# By the start of a processor's name: the intrinsic, the types of its factors and its sum, and its other arguments.
MFMA = "amdgcn.mfma.f32.16x16x16f16", "<4 x half>", "<4 x float>", ", i32 0, i32 0, i32 0"
MULTIPLIES = {
    ("gfx908", "gfx90a", "gfx94", "gfx95"): MFMA,
    ("gfx11",): ("amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16", "<16 x half>", "<8 x float>", ""),
    ("gfx12",): ("amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16", "<8 x half>", "<8 x float>", ""),
    ("gfx",): ("fma.v4f32", "<4 x float>", "<4 x float>", ""),
}


def shape(usual_size: int) -> Callable[[Shape], Shape]:
    """Lists a shape, with the size at which it has some 5,000 to 10,000 instructions."""

    def register(build: Shape) -> Shape:
        SHAPES[build.__name__.replace("_", "-")] = (build, usual_size)
        return build

    return register


def generate(name: str, size: int, seed: str, processor: str) -> str:
    multiply, factor, total, more = next(row for names, row in MULTIPLIES.items() if processor.startswith(names))
    return Template(SHAPES[name][0](size, seed)).substitute(multiply=multiply, factor=factor, sum=total, more=more)


def count_instructions(module: str) -> int:
    return sum(not line.endswith((":", "{", "}")) and not line.startswith(("@", "!")) for line in module.splitlines())


def kernel(*parts: Iterable[str], name: str = "k", attributes: str = "") -> str:
    """The parts end by defining `%result`."""
    body = "\n".join(line for part in parts for line in part)
    return f"""define amdgpu_kernel void @{name}({GLOBAL} noalias %in, {GLOBAL} noalias %out, i32 %wave) {attributes} {{
entry:
%id = call i32 @llvm.amdgcn.workitem.id.x()
%source = getelementptr i32, {GLOBAL} %in, i32 %id
%target = getelementptr i32, {GLOBAL} %out, i32 %id
%lane = load i32, {GLOBAL} %source
{body}
store i32 %result, {GLOBAL} %target
ret void
}}
"""


def stir(result: str, value: str, addend: str, salt: int) -> Lines:
    """Four instructions that no algebra shortens, and that differ for each salt."""
    yield f"{result}.product = mul i32 {value}, {2 * salt + 777}"
    yield f"{result}.high = lshr i32 {result}.product, {salt % 11 + 5}"
    yield f"{result}.mixed = xor i32 {result}.product, {result}.high"
    yield f"{result} = add i32 {result}.mixed, {addend}"


def chain(name: str, first: str, addends: Iterable[str]) -> Lines:
    """Stirs each addend into `first`, and calls the outcome `name`."""
    last = first
    for i, addend in enumerate(addends):
        yield from stir(f"{name}{i}", last, addend, i)
        last = f"{name}{i}"
    yield f"{name} = add i32 {last}, 1"


def branch(value: str, salt: int, taken: str, other: str) -> Lines:
    yield f"{value}.test = icmp ult i32 {value}, {salt * 40503 % 2**30 + 2**30}"
    yield f"br i1 {value}.test, label %{taken}, label %{other}"


def phi(result: str, incoming: Iterable[tuple[str, str]]) -> str:
    return f"{result} = phi i32 " + ", ".join(f"[{value}, %{block}]" for value, block in incoming)


def effect(value: str) -> str:
    """Keeps a block from becoming a select."""
    return f"store volatile i32 {value}, {GLOBAL} %target"


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{i}" for i in range(count)]


# Straight code.


@shape(2500)
def dependent_chain(n: int, seed: str) -> str:
    return kernel(chain("%result", seed, [seed] * n))


@shape(1200)
def live_values(n: int, seed: str) -> str:
    return kernel(chain("%v", seed, [seed] * n), chain("%result", "%v", reversed(numbered("%v", n))))


@shape(1200)
def loads_and_stores(n: int, seed: str) -> str:
    def copy(i: int) -> Lines:
        yield f"%from{i} = getelementptr i32, {GLOBAL} %row, i32 {37 * i}"
        yield f"%old{i} = load i32, {GLOBAL} %from{i}"
        yield from stir(f"%new{i}", f"%old{i}", seed, i)
        yield f"%to{i} = getelementptr i32, {GLOBAL} %target, i32 {1024 * i + 1024}"
        yield f"store i32 %new{i}, {GLOBAL} %to{i}"

    start = [f"%result = and i32 {seed}, 15", f"%row = getelementptr i32, {GLOBAL} %in, i32 %result"]
    return kernel(start, *map(copy, range(n)))


@shape(1500)
def volatile_accesses(n: int, seed: str) -> str:
    """All is loaded before anything is stored, and in that order."""
    loads = (f"%v{i} = load volatile i32, {GLOBAL} %source" for i in range(n))
    return kernel(loads, map(effect, numbered("%v", n)), [f"%result = add i32 {seed}, 1"], attributes=SMALL_GROUP)


@shape(800)
def alias_scopes(n: int, seed: str) -> str:
    """Copies from many inlined functions, each with two `restrict` pointers."""

    def copy(i: int) -> Lines:
        yield f"%from{i} = getelementptr i32, {GLOBAL} %source, i32 {37 * i}"
        yield f"%old{i} = load i32, {GLOBAL} %from{i}, !alias.scope !{5 * i + 3}, !noalias !{5 * i + 4}"
        yield from stir(f"%new{i}", f"%old{i}", seed, i)
        yield f"%to{i} = getelementptr i32, {GLOBAL} %target, i32 {1024 * i + 1024}"
        yield f"store i32 %new{i}, {GLOBAL} %to{i}, !alias.scope !{5 * i + 4}, !noalias !{5 * i + 3}"

    def scopes(domain: int) -> Lines:
        yield f"!{domain} = distinct !{{!{domain}}}\n"
        for scope in domain + 1, domain + 2:
            yield f"!{scope} = distinct !{{!{scope}, !{domain}}}\n!{scope + 2} = !{{!{scope}}}\n"

    metadata = "".join(line for i in range(n) for line in scopes(5 * i))
    return kernel(*map(copy, range(n)), [f"%result = add i32 {seed}, 1"]) + metadata


@shape(500)
def expanded_atomics(n: int, seed: str) -> str:
    """Each becomes a loop, which splits the block."""
    atomics = (f"%v{i} = atomicrmw nand {GLOBAL} %target, i32 {seed} monotonic" for i in range(n))
    return kernel(atomics, chain("%result", seed, numbered("%v", n)))


# Control flow.


@shape(1000)
def branches(n: int, seed: str) -> str:
    def diamond(i: int) -> Lines:
        yield from branch(f"%v{i}", i, f"then{i}", f"join{i + 1}")
        yield f"then{i}:"
        yield from stir(f"%t{i}", f"%v{i}", seed, i)
        yield from (effect(f"%t{i}"), f"br label %join{i + 1}", f"join{i + 1}:")
        yield phi(f"%v{i + 1}", [(f"%v{i}", f"join{i}"), (f"%t{i}", f"then{i}")])

    start = ["br label %join0", "join0:", f"%v0 = add i32 {seed}, 1"]
    return kernel(start, *map(diamond, range(n)), [f"%result = add i32 %v{n}, 1"])


@shape(500)
def values_across_branches(n: int, seed: str) -> str:
    """As many live values as blocks, like the masked loads and stores of a large tile."""

    def guarded(i: int) -> Lines:
        yield from branch(f"%v{i}", i, f"then{i}", f"join{i}")
        yield from (f"then{i}:", effect(f"%v{i}"), f"br label %join{i}", f"join{i}:")

    return kernel(chain("%v", seed, [seed] * n), [effect("%v"), "%result = add i32 %v, 1"], *map(guarded, range(n)))


@shape(800)
def branch_depth(n: int, seed: str) -> str:
    def enter(i: int) -> Lines:
        yield f"in{i}:"
        yield from stir(f"%v{i}", f"%v{i - 1}" if i else seed, seed, i)
        yield from branch(f"%v{i}", i, f"in{i + 1}", f"out{i}")

    def leave(i: int) -> Lines:
        yield from (f"br label %out{i}", f"out{i}:")
        yield phi(f"%r{i}", [(f"%v{i}", f"in{i}"), (f"%r{i + 1}", f"out{i + 1}" if i + 1 < n else f"in{n}")])
        yield effect(f"%r{i}")

    bottom = [f"in{n}:", f"%r{n} = add i32 {seed}, 3"]
    ascent = map(leave, reversed(range(n)))
    return kernel(["br label %in0"], *map(enter, range(n)), bottom, *ascent, ["%result = add i32 %r0, 1"])


def exit_tests(n: int, first: str, seed: str) -> Lines:
    """Blocks that each may leave for `%done`. The last is followed by the label `test<n>`."""
    yield from ("br label %test0", "test0:")
    for i in range(n):
        yield from stir(f"%v{i}", f"%v{i - 1}" if i else first, seed, i)
        yield from branch(f"%v{i}", i, "done", f"test{i + 1}")
        yield f"test{i + 1}:"


@shape(1200)
def exits(n: int, seed: str) -> str:
    result = phi("%result", [*zip(numbered("%v", n), numbered("test", n), strict=True), ("0", f"test{n}")])
    return kernel(exit_tests(n, seed, seed), ["br label %done", "done:", result])


@shape(1200)
def loop_exits(n: int, seed: str) -> str:
    header = ["br label %loop", "loop:", phi("%carried", [(seed, "entry"), (f"%v{n - 1}", f"test{n}")])]
    result = phi("%result", zip(numbered("%v", n), numbered("test", n), strict=True))
    return kernel(header, exit_tests(n, "%carried", seed), ["br label %loop", "done:", result])


@shape(1200)
def loops(n: int, seed: str) -> str:
    def loop(i: int) -> Lines:
        yield phi(f"%w{i}", [(f"%v{i - 1}", f"loop{i - 1}") if i else (seed, "entry"), (f"%v{i}", f"loop{i}")])
        yield from stir(f"%v{i}", f"%w{i}", seed, i)
        yield from branch(f"%v{i}", i, f"loop{i}", f"loop{i + 1}")
        yield f"loop{i + 1}:"

    return kernel(["br label %loop0", "loop0:"], *map(loop, range(n)), [f"%result = add i32 %v{n - 1}, 1"])


@shape(500)
def loop_depth(n: int, seed: str) -> str:
    def enter(i: int) -> Lines:
        yield from (f"br label %head{i}", f"head{i}:")
        yield phi(f"%w{i}", [(f"%w{i - 1}", f"head{i - 1}") if i else (seed, "entry"), (f"%v{i}", f"latch{i}")])

    def leave(i: int) -> Lines:
        yield from stir(f"%v{i}", f"%v{i + 1}", seed, i)
        yield from branch(f"%v{i}", i, f"head{i}", f"latch{i - 1}" if i else "done")
        yield f"latch{i - 1}:" if i else "done:"

    bottom = [f"%v{n} = add i32 %w{n - 1}, 1", f"br label %latch{n - 1}", f"latch{n - 1}:"]
    return kernel(*map(enter, range(n)), bottom, *map(leave, reversed(range(n))), ["%result = add i32 %v0, 1"])


@shape(300)
def irreducible_loops(n: int, seed: str) -> str:
    def region(i: int) -> Lines:
        yield from branch(f"%v{i}", i, f"a{i}", f"b{i}")
        for this, other in ("a", "b"), ("b", "a"):
            yield f"{this}{i}:"
            yield phi(f"%{this}.in{i}", [(f"%v{i}", f"join{i}"), (f"%{other}.out{i}", f"{other}{i}")])
            yield from stir(f"%{this}.out{i}", f"%{this}.in{i}", seed, 2 * i + (this == "a"))
            yield from branch(f"%{this}.out{i}", i, f"{other}{i}", f"join{i + 1}")
        yield from (f"join{i + 1}:", phi(f"%v{i + 1}", [(f"%a.out{i}", f"a{i}"), (f"%b.out{i}", f"b{i}")]))

    start = ["br label %join0", "join0:", f"%v0 = add i32 {seed}, 1"]
    return kernel(start, *map(region, range(n)), [f"%result = add i32 %v{n}, 1"])


@shape(1200)
def switch_cases(n: int, seed: str) -> str:
    def case(i: int) -> Lines:
        yield from (f"case{i}:", *stir(f"%v{i}", seed, seed, i), "br label %done")

    switch = f"switch i32 {seed}, label %done [" + " ".join(f"i32 {5 * i}, label %case{i}" for i in range(n)) + "]"
    result = phi("%result", [("0", "entry"), *zip(numbered("%v", n), numbered("case", n), strict=True)])
    return kernel([switch], *map(case, range(n)), ["done:", result])


@shape(800)
def fall_through(n: int, seed: str) -> str:
    def case(i: int) -> Lines:
        earlier = [(f"%v{i - 1}", f"case{i - 1}")] if i else []
        yield from (f"case{i}:", phi(f"%w{i}", [(seed, "entry"), *earlier]))
        yield from (*stir(f"%v{i}", f"%w{i}", seed, i), f"br label %case{i + 1}")

    cases = " ".join(f"i32 {i}, label %case{i}" for i in range(n))
    switch = [f"%key = urem i32 {seed}, {n + 1}", f"switch i32 %key, label %case{n} [{cases}]"]
    ending = [f"case{n}:", phi("%result", [("0", "entry"), (f"%v{n - 1}", f"case{n - 1}")])]
    return kernel(switch, *map(case, range(n)), ending)


@shape(600)
def clean_ups(n: int, seed: str) -> str:
    """Each early exit enters one chain of blocks at its own place, and the later it leaves, the less is left to do."""

    def attempt(i: int) -> Lines:
        yield from (f"try{i}:", *stir(f"%v{i}", f"%v{i - 1}" if i else seed, seed, i))
        yield from branch(f"%v{i}", i, f"undo{i}", f"try{i + 1}")

    def undo(i: int) -> Lines:
        yield from (f"br label %undo{i}", f"undo{i}:")
        yield phi(f"%r{i}", [(f"%v{i}", f"try{i}"), (f"%r{i - 1}", f"undo{i - 1}") if i else (seed, f"try{n}")])
        yield effect(f"%r{i}")

    ending = [f"%result = add i32 %r{n - 1}, 1"]
    return kernel(["br label %try0"], *map(attempt, range(n)), [f"try{n}:"], *map(undo, range(n)), ending)


@shape(600)
def scattered_branches(n: int, seed: str) -> str:
    """Each block may jump to any later one."""
    choose = random.Random(n)
    predecessors: list[list[int]] = [[] for _ in range(n + 2)]

    def step(i: int) -> Lines:
        yield f"b{i}:"
        yield phi(f"%w{i}", [(f"%v{j}", f"b{j}") for j in predecessors[i]] or [(seed, "entry")])
        yield from (*stir(f"%v{i}", f"%w{i}", seed, i), effect(f"%v{i}"))
        far = choose.randrange(i + 2, n + 2)
        predecessors[i + 1].append(i)
        predecessors[far].append(i)
        yield from branch(f"%v{i}", i, f"b{far}", f"b{i + 1}")

    def ending() -> Lines:
        yield from (f"b{n}:", f"br label %b{n + 1}", f"b{n + 1}:")
        yield phi("%result", [("0", f"b{n}"), *((f"%v{j}", f"b{j}") for j in predecessors[n + 1])])

    return kernel(["br label %b0"], *map(step, range(n)), ending())


@shape(600)
def loop_exit_targets(n: int, seed: str) -> str:
    """Each exit of a loop has code of its own."""

    def test(i: int) -> Lines:
        yield from stir(f"%v{i}", f"%v{i - 1}" if i else "%carried", seed, i)
        yield from (*branch(f"%v{i}", i, f"exit{i}", f"test{i + 1}"), f"test{i + 1}:")

    header = ["br label %loop", "loop:", phi("%carried", [(seed, "entry"), (f"%v{n - 1}", f"test{n}")])]
    targets = ([f"exit{i}:", effect(f"%v{i}"), "br label %done"] for i in range(n))
    result = phi("%result", zip(numbered("%v", n), numbered("exit", n), strict=True))
    return kernel(header, *map(test, range(n)), ["br label %loop"], *targets, ["done:", result])


@shape(1000)
def phis(n: int, seed: str) -> str:
    header = (phi(f"%w{i}", [(str(i), "entry"), (f"%v{i}", "loop")]) for i in range(n))
    steps = (stir(f"%v{i}", f"%w{(i + 1) % n}", seed, i) for i in range(n))
    ending = [*branch("%v0", 0, "loop", "done"), "done:"]
    return kernel(["br label %loop", "loop:"], header, *steps, ending, chain("%result", seed, numbered("%v", n)))


# Matrix products.

LDS = "ptr addrspace(3)"
TILE = "@tile = internal addrspace(3) global [128 x $factor] poison\n"
BARRIER = (
    'fence syncscope("workgroup") release',
    "call void @llvm.amdgcn.s.barrier()",
    'fence syncscope("workgroup") acquire',
)


def product_loop(name: str, before: str, steps: int, sums: int) -> Lines:
    """Each round brings a tile to LDS, and makes `steps` multiplies into `sums` accumulators, which it then stores."""
    yield from (f"br label %{name}", f"{name}:", phi(f"%{name}.round", [("0", before), (f"%{name}.next", name)]))
    for i in range(sums):
        last = i + (steps - 1 - i) // sums * sums + sums
        yield f"%{name}.sum{i} = phi $sum [zeroinitializer, %{before}], [%{name}.sum{last}, %{name}]"
    yield f"%{name}.from = getelementptr [128 x $factor], {GLOBAL} %in, i32 %{name}.round, i32 %id"
    yield from (f"%{name}.loaded = load $factor, {GLOBAL} %{name}.from", *BARRIER)
    yield from (f"store $factor %{name}.loaded, {LDS} %mine", *BARRIER)
    for i in range(steps):
        yield f"%{name}.at{i} = getelementptr $factor, {LDS} %column, i32 {i % 48}"
        yield f"%{name}.factor{i} = load $factor, {LDS} %{name}.at{i}"
        factors = f"$factor %{name}.factor{i}, $factor %{name}.factor{i // 48}"
        yield f"%{name}.sum{i + sums} = call $sum @llvm.$multiply({factors}, $sum %{name}.sum{i}$more)"
    yield from (f"%{name}.next = add i32 %{name}.round, 1", f"%{name}.more = icmp ult i32 %{name}.round, %rounds")
    yield from (f"br i1 %{name}.more, label %{name}, label %{name}.end", f"{name}.end:")
    for i in range(sums):
        yield f"store volatile $sum %{name}.sum{steps + i}, {GLOBAL} %corner"


def product_kernel(seed: str, *loops: Iterable[str]) -> str:
    start = [
        "%rounds = and i32 %wave, 1",
        "%sixteenth = and i32 %id, 15",
        f"%mine = getelementptr $factor, {LDS} @tile, i32 %id",
        f"%column = getelementptr $factor, {LDS} @tile, i32 %sixteenth",
        f"%corner = getelementptr $sum, {GLOBAL} %out, i32 %id, i32 1024",
    ]
    return TILE + kernel(start, *loops, [f"%result = add i32 {seed}, 1"], attributes=SMALL_GROUP)


@shape(1500)
def long_matrix_loop(n: int, seed: str) -> str:
    return product_kernel(seed, product_loop("loop", "entry", n + 8, 8))


@shape(500)
def matrix_accumulators(n: int, seed: str) -> str:
    return product_kernel(seed, product_loop("loop", "entry", 2 * n, n))


@shape(80)
def matrix_loops(n: int, seed: str) -> str:
    loops = (product_loop(f"loop{i}", f"loop{i - 1}.end" if i else "entry", 12, 4) for i in range(n))
    return product_kernel(seed, *loops)


# Calls and kernels.


def function(name: str, body: Iterable[str], more_parameters: str = "", wish: str = "noinline") -> str:
    lines = "\n".join(body)
    return f"define internal i32 @{name}(i32 %x{more_parameters}) {wish} {{\n{lines}\nret i32 %result\n}}\n"


@shape(1000)
def calls(n: int, seed: str) -> str:
    sites = (f"%v{i + 1} = call i32 @callee(i32 %v{i})" for i in range(n))
    caller = kernel([f"%v0 = add i32 {seed}, 1"], sites, [f"%result = add i32 %v{n}, {seed}"])
    return caller + function("callee", stir("%result", "%x", "%x", 0))


@shape(300)
def call_depth(n: int, seed: str) -> str:
    links = [[f"%y = call i32 @f{i + 1}(i32 %x)", *stir("%result", "%y", "%x", i)] for i in range(n)]
    bodies = [*links, ["%result = call i32 @llvm.amdgcn.workitem.id.y()"]]
    return kernel([f"%result = call i32 @f0(i32 {seed})"]) + "".join(map(function, numbered("f", n + 1), bodies))


@shape(200)
def kernels(n: int, seed: str) -> str:
    return "".join(kernel(chain("%result", seed, [seed] * 10), name=f"k{i}") for i in range(n))


# Variables.


def use_arrays(names: list[str], pointer: str, seed: str) -> Lines:
    """Writes an element of each array, and then reads it back by an index that only looks different."""
    yield from (f"%written = and i32 {seed}, 1", f"%tripled = mul i32 {seed}, 3", "%read = and i32 %tripled, 1")
    for i, name in enumerate(names):
        yield f"%to{i} = getelementptr i16, {pointer} {name}, i32 %written"
        yield f"store i16 {i % 30000}, {pointer} %to{i}"
    for i, name in enumerate(names):
        yield f"%from{i} = getelementptr i16, {pointer} {name}, i32 %read"
        yield f"%half{i} = load i16, {pointer} %from{i}"
        yield f"%v{i} = zext i16 %half{i} to i32"
    yield from chain("%result", seed, numbered("%v", len(names)))


@shape(1000)
def allocas(n: int, seed: str) -> str:
    names = numbered("%array", n)
    arrays = (f"{name} = alloca [2 x i16], addrspace(5)" for name in names)
    return kernel(arrays, use_arrays(names, "ptr addrspace(5)", seed))


@shape(500)
def variables_across_branches(n: int, seed: str) -> str:
    """Unoptimised IR: each variable is assigned under a condition of its own."""

    def assign(i: int) -> Lines:
        yield f"store i32 {i}, ptr addrspace(5) %variable{i}"
        yield from branch(f"%v{i}", i, f"then{i}", f"join{i}")
        yield from (f"then{i}:", effect(seed), f"store i32 {seed}, ptr addrspace(5) %variable{i}")
        yield from (f"br label %join{i}", f"join{i}:", f"%read{i} = load i32, ptr addrspace(5) %variable{i}")
        yield from stir(f"%v{i + 1}", f"%v{i}", f"%read{i}", i)

    variables = [*(f"%variable{i} = alloca i32, addrspace(5)" for i in range(n)), f"%v0 = add i32 {seed}, 1"]
    return kernel(variables, *map(assign, range(n)), [f"%result = add i32 %v{n}, 1"])


def lds_array(name: str) -> str:
    return f"{name} = internal addrspace(3) global [2 x i16] poison\n"


@shape(1000)
def lds_variables(n: int, seed: str) -> str:
    names = numbered("@array", n)
    return "".join(map(lds_array, names)) + kernel(use_arrays(names, "ptr addrspace(3)", seed))


@shape(300)
def kernels_with_lds(n: int, seed: str) -> str:
    def one(i: int) -> str:
        return lds_array(f"@array{i}") + kernel(use_arrays([f"@array{i}"], "ptr addrspace(3)", seed), name=f"k{i}")

    return "".join(map(one, range(n)))


@shape(1000)
def global_variables(n: int, seed: str) -> str:
    names = numbered("@array", n)
    arrays = "".join(f"{name} = addrspace(1) global [2 x i16] [i16 1, i16 2]\n" for name in names)
    return arrays + kernel(use_arrays(names, GLOBAL, seed))


# Debug information.

DEBUG_UNIT = """!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "shape.c", directory: "")
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "k", file: !2, type: !DISubroutineType(types: !{}), unit: !0)
!5 = distinct !DISubprogram(name: "step", file: !2, type: !DISubroutineType(types: !{}), unit: !0)
"""


def described(n: int, seed: str, step_metadata: Callable[[int, int], str], follow: Callable[[int], Lines]) -> str:
    """A chain of steps with a variable each, and the lines of `follow` after each.

    `step_metadata(i, first)` defines the nodes from `first` on: a step's location, its variable and one more.
    """

    def step(i: int) -> Lines:
        yield from (f"{line}, !dbg !{3 * i + 6}" for line in stir(f"%v{i + 1}", f"%v{i}", seed, i))
        yield f"#dbg_value(i32 %v{i + 1}, !{3 * i + 7}, !DIExpression(), !{3 * i + 6})"
        yield from follow(i)

    start, end = [f"%v0 = add i32 {seed}, 1"], [f"%result = add i32 %v{n}, 1"]
    code = kernel(start, *map(step, range(n)), end, attributes="!dbg !4")
    return code + DEBUG_UNIT + "".join(step_metadata(i, 3 * i + 6) for i in range(n))


def nothing(_: int) -> Lines:
    yield from ()


@shape(1000)
def inlining_depth(n: int, seed: str) -> str:
    def metadata(i: int, first: int) -> str:
        caller = f"scope: !5, inlinedAt: !{first - 1}" if i else "scope: !4"
        return f"""!{first} = !DILocation(line: {i + 1}, scope: !5, inlinedAt: !{first + 2})
!{first + 1} = !DILocalVariable(name: "v", scope: !5, type: !3)
!{first + 2} = distinct !DILocation(line: 1, {caller})
"""

    return described(n, seed, metadata, nothing)


@shape(1000)
def scope_depth(n: int, seed: str) -> str:
    def metadata(i: int, first: int) -> str:
        return f"""!{first} = !DILocation(line: {i + 1}, scope: !{first + 2})
!{first + 1} = !DILocalVariable(name: "v{i}", scope: !{first + 2}, type: !3)
!{first + 2} = distinct !DILexicalBlock(scope: !{first - 1 if i else 4}, file: !2)
"""

    return described(n, seed, metadata, nothing)


@shape(600)
def source_variables(n: int, seed: str) -> str:
    """As many variables in scope as there are branches."""

    def metadata(i: int, first: int) -> str:
        return f"""!{first} = !DILocation(line: {i + 1}, scope: !4)
!{first + 1} = !DILocalVariable(name: "v{i}", scope: !4, type: !3)
"""

    def guarded(i: int) -> Lines:
        yield from branch(f"%v{i + 1}", i, f"then{i}", f"join{i}")
        yield from (f"then{i}:", effect(f"%v{i // 2}"), f"br label %join{i}", f"join{i}:")

    return described(n, seed, metadata, guarded)


# What a front end leaves to the optimiser.


@shape(1000)
def inlined_calls(n: int, seed: str) -> str:
    """The callee branches, and keeps its argument on the stack."""
    sites = (f"%v{i + 1} = call i32 @callee(i32 %v{i}, {GLOBAL} %target)" for i in range(n))
    caller = kernel([f"%v0 = add i32 {seed}, 1"], sites, [f"%result = add i32 %v{n}, {seed}"])
    slot = "ptr addrspace(5) %slot"
    body = ["%slot = alloca i32, addrspace(5)", f"store i32 %x, {slot}", *branch("%x", 0, "then", "join"), "then:"]
    body += [effect("%x"), *stir("%y", "%x", "%x", 0), f"store i32 %y, {slot}", "br label %join", "join:"]
    return caller + function("callee", [*body, f"%result = load i32, {slot}"], f", {GLOBAL} %target", "")


@shape(1000)
def inlined_depth(n: int, seed: str) -> str:
    """Each function is called once, by the one before it."""
    links = [[f"%y = call i32 @f{i + 1}(i32 %x)", *stir("%result", "%y", "%x", i)] for i in range(n)]
    functions = (function(f"f{i}", body, wish="") for i, body in enumerate([*links, ["%result = add i32 %x, 1"]]))
    return kernel([f"%result = call i32 @f0(i32 {seed})"]) + "".join(functions)


@shape(500)
def counted_loops(n: int, seed: str) -> str:
    def loop(i: int) -> Lines:
        yield phi(f"%w{i}", [(f"%w{i - 1}", f"loop{i - 1}") if i else (seed, "entry"), (f"%v{i}", f"body{i}")])
        yield phi(f"%i{i}", [("0", f"loop{i - 1}" if i else "entry"), (f"%next{i}", f"body{i}")])
        yield from (f"%more{i} = icmp slt i32 %i{i}, 3", f"br i1 %more{i}, label %body{i}, label %loop{i + 1}")
        yield from (f"body{i}:", *stir(f"%v{i}", f"%w{i}", seed, i), f"%next{i} = add i32 %i{i}, 1")
        yield from (f"br label %loop{i}", f"loop{i + 1}:")

    return kernel(["br label %loop0", "loop0:"], *map(loop, range(n)), [f"%result = add i32 %w{n - 1}, 1"])


@shape(600)
def cleanups(n: int, seed: str) -> str:
    """Each scope notes how it was left, and then branches on that note, as clang's do."""

    def scope(i: int) -> Lines:
        yield from stir(f"%v{i}", f"%v{i - 1}" if i else seed, seed, i)
        yield from (*branch(f"%v{i}", i, f"leave{i}", f"stay{i}"), f"leave{i}:", effect(f"%v{i}"))
        yield from ("store i32 1, ptr addrspace(5) %note", f"br label %end{i}", f"stay{i}:")
        yield from ("store i32 0, ptr addrspace(5) %note", f"br label %end{i}", f"end{i}:")
        yield f"%how{i} = load i32, ptr addrspace(5) %note"
        yield from (f"switch i32 %how{i}, label %done [i32 0, label %next{i}]", f"next{i}:")

    ending = ["br label %done", "done:", f"%result = add i32 {seed}, 1"]
    return kernel(["%note = alloca i32, addrspace(5)"], *map(scope, range(n)), ending)
