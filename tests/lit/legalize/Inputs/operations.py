"""Prints a module with one kernel for each pairing of an operation with a type, for swell-check to run.

Usage: operations.py FAMILY [--uniform]
"""

import sys
from collections.abc import Iterator
from typing import NamedTuple

SLOT = 512  # bytes for each operand of each lane


class Type(NamedTuple):
    element: str
    lanes: int = 1

    def __str__(self) -> str:
        return self.element if self.lanes == 1 else f"<{self.lanes} x {self.element}>"

    @property
    def bits(self) -> int:
        return {"half": 16, "bfloat": 16, "float": 32, "double": 64}.get(self.element) or int(self.element[1:])

    def splat(self, value: int) -> str:
        value = (value + (1 << self.bits - 1)) % (1 << self.bits) - (1 << self.bits - 1)
        return str(value) if self.lanes == 1 else f"splat ({self.element} {value})"

    def of(self, element: str) -> "Type":
        return Type(element, self.lanes)


class Case(NamedTuple):
    """Code that computes %r, of type `result`, from %a, %b and %c, of type `operand`, and from the i32 %n."""

    name: str
    operand: Type
    result: Type | str
    code: str


def types(text: str) -> list[Type]:
    return [Type(word.split("x")[-1], int(word.split("x")[0]) if "x" in word else 1) for word in text.split()]


SCALARS = types("i1 i7 i8 i16 i24 i32 i48 i64 i65 i128 i200")
INTEGERS = SCALARS + types("3xi1 4xi8 2xi16 5xi16 2xi64")
MOVED = SCALARS + types("8xi1 3xi4 3xi8 4xi8 7xi8 16xi8 3xi16 4xhalf 6xbfloat 4xi24 5xi32 3xdouble 2xi128 40xi32")


def call(name: str, type: Type, operands: str, extra: str = "") -> str:
    return f"call {type} @llvm.{name}({', '.join(f'{type} %{each}' for each in operands)}{extra})"


def arithmetic() -> Iterator[Case]:
    for t in INTEGERS:
        for op in ["add", "sub", "mul", "xor"]:
            yield Case(op, t, t, f"%r = {op} {t} %a, %b")
        for op in ["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]:
            yield Case(op, t, t, f"%r = {call(op, t, 'ab')}")
        yield Case("abs", t, t, f"%r = {call('abs', t, 'a', ', i1 false')}")
        for predicate in ["eq", "ne", "ult", "uge", "slt", "sge"]:
            code = f"%m = and {t} %b, {t.splat(5)}\n%x = xor {t} %a, %m\n%near = icmp {predicate} {t} %a, %x\n"
            code += f"%far = icmp {predicate} {t} %a, %c\n%both = xor {t.of('i1')} %near, %far\n"
            yield Case(predicate, t, t.of("i8"), code + f"%r = sext {t.of('i1')} %both to {t.of('i8')}")
        for op in ["uadd", "sadd", "usub", "ssub", "umul", "smul"]:
            pair = f"{{{t}, {t.of('i1')}}}"
            code = f"%x = ashr {t} %a, {t.splat(t.bits // 2)}\n%y = ashr {t} %b, {t.splat(max(t.bits // 2 - 2, 0))}\n"
            operands = f"{t} %x, {t} %y" if "mul" in op else f"{t} %a, {t} %b"
            code += f"%o = call {pair} @llvm.{op}.with.overflow({operands})\n%f = extractvalue {pair} %o, 1\n"
            code += f"%v = extractvalue {pair} %o, 0\n%r = select {t.of('i1')} %f, {t} %c, {t} %v"
            yield Case(f"{op}.overflow", t, t, code)


def bits() -> Iterator[Case]:
    for t in INTEGERS:
        amount = f"%s = urem {t} %b, {t.splat(t.bits)}\n"
        for op in ["shl", "lshr", "ashr"]:
            yield Case(op, t, t, amount + f"%r = {op} {t} %a, %s")
            yield Case(f"{op}.constant", t, t, f"%r = {op} {t} %a, {t.splat(t.bits * 2 // 3)}")
        for op in ["ushl.sat", "sshl.sat"]:
            yield Case(op, t, t, amount + f"%x = ashr {t} %a, {t.splat(t.bits // 2)}\n%r = {call(op, t, 'xs')}")
        for op in ["fshl", "fshr"]:
            yield Case(op, t, t, f"%r = {call(op, t, 'abc')}")
            yield Case(f"{op}.rotate", t, t, f"%r = {call(op, t, 'aac')}")
            yield Case(f"{op}.constant", t, t, f"%r = {call(op, t, 'ab', f', {t} {t.splat(37)}')}")
        for op, shift in [("ctlz", "lshr"), ("cttz", "shl")]:
            yield Case(op, t, t, amount + f"%x = {shift} {t} %a, %s\n%r = {call(op, t, 'x', ', i1 false')}")
        for op in ["ctpop", "bitreverse"] + ["bswap"] * (t.bits % 16 == 0):
            yield Case(op, t, t, f"%r = {call(op, t, 'a')}")
    for source in SCALARS:
        for t in SCALARS:
            for op in ["trunc"] if t.bits < source.bits else ["zext", "sext"] if t != source else []:
                yield Case(f"{op}.{t}", source, t, f"%x = sub {source} %a, %b\n%r = {op} {source} %x to {t}")


def division() -> Iterator[Case]:
    for t in types("i8 i16 i20 i24 i32 i33 i64 i100 i128 2xi16"):
        for op in ["udiv", "urem", "sdiv", "srem"]:
            shift = "lshr" if op[0] == "u" else "ashr"
            # Divisors of every magnitude, but never 0 or -1.
            code = f"%s = urem {t} %c, {t.splat(t.bits)}\n%d = {shift} {t} %b, %s\n%e = add {t} %d, {t.splat(1)}\n"
            code += f"%bad = icmp ule {t} %e, {t.splat(1)}\n%y = select {t.of('i1')} %bad, {t} {t.splat(3)}, {t} %d\n"
            yield Case(op, t, t, code + f"%r = {op} {t} %a, %y")
            code += f"%x = {shift} {t} %a, {t.splat(t.bits // 2)}\n"
            yield Case(f"{op}.short", t, t, code + f"%r = {op} {t} %x, %y")
            # A dividend next to a multiple of the divisor shows a quotient that is off by one.
            code += f"%q = {op[0]}div {t} %a, %y\n%p = mul {t} %q, %y\n%z = sub {t} %p, {t.splat(1)}\n"
            yield Case(f"{op}.edge", t, t, code + f"%u = {op} {t} %z, %y\n%v = {op} {t} %p, %y\n%r = add {t} %u, %v")
            for divisor in [2, 7, 14, 100, -3, -16] if t.bits <= 64 else [16, 1 << 70]:
                yield Case(f"{op}.{divisor}", t, t, f"%r = {op} {t} %a, {t.splat(divisor)}")
        for op, wrap in [("udiv", "lshr"), ("sdiv", "ashr")]:
            code = f"%x = {wrap} {t} %a, {t.splat(5)}\n%p = mul {t} %x, {t.splat(12)}\n"
            yield Case(f"{op}.exact", t, t, code + f"%r = {op} exact {t} %p, {t.splat(12)}")


def vectors() -> Iterator[Case]:
    for t in MOVED:
        yield Case("select", t, t, f"%odd = trunc i32 %n to i1\n%r = select i1 %odd, {t} %a, {t} %b")
        code = f"br label %loop\nloop:\n%r = phi {t} [%a, %entry], [%y, %loop]\n"
        code += f"%y = phi {t} [%b, %entry], [%r, %loop]\n"
        code += "%i = phi i32 [%n, %entry], [%j, %loop]\n%j = add i32 %i, 1\n%k = and i32 %j, 3\n"
        yield Case("phi", t, t, code + "%more = icmp ne i32 %k, 0\nbr i1 %more, label %loop, label %done\ndone:")
        total = t.bits * t.lanes
        for other in [Type(f"i{size}", total // size) for size in [total, 8, 16, 64] if total % size == 0]:
            code = f"%x = bitcast {t} %a to {other}\n%y = bitcast {t} %b to {other}\n%z = sub {other} %x, %y\n"
            if t.element[0] == "i":
                yield Case(f"bitcast.{other}", t, t, code + f"%r = bitcast {other} %z to {t}")
            else:
                yield Case(f"bitcast.{other}", t, other, code + f"%r = freeze {other} %z")
        if t.lanes == 1:
            continue
        index = f"%i = urem i32 %n, {t.lanes}\n"
        yield Case("extract", t, t.element, index + f"%r = extractelement {t} %a, i32 %i")
        last = f"%e = extractelement {t} %b, i32 {t.lanes - 1}\n"
        yield Case("insert", t, t, index + last + f"%r = insertelement {t} %a, {t.element} %e, i32 %i")
        code = f"%x = insertelement {t} %a, {t.element} %e, i32 1\n%r = insertelement {t} %x, {t.element} %e, i32 0"
        yield Case("insert.constant", t, t, last + code)
        mask = ", ".join(f"i32 {lane * 3 % (2 * t.lanes)}" for lane in range(t.lanes))
        yield Case("shuffle", t, t, f"%r = shufflevector {t} %a, {t} %b, {t.of('i32')} <{mask}>")


def memory() -> Iterator[Case]:
    for t in MOVED:
        for align in [1, 2, 4]:
            places = {
                1: f"%p = getelementptr i8, ptr addrspace(1) %out, i32 {256 + align}\n",
                3: f"%p = getelementptr [192 x i8], ptr addrspace(3) @lds, i32 %lane, i32 {align}\n",
                5: f"%p = getelementptr i8, ptr addrspace(5) %slot, i32 {align}\n",
            }
            for space, place in places.items():
                code = f"store volatile {t} %a, ptr addrspace({space}) %p, align {align}\n"
                code += f"%r = load volatile {t}, ptr addrspace({space}) %p, align {align}"
                yield Case(f"space{space}.align{align}", t, t, place + code)
    t = Type("i32")
    for size in ["3", "39", "300", "%size"]:
        code = "%size = and i32 %n, 63\n%to = and i32 %a, 31\n%p = getelementptr i8, ptr addrspace(1) %out, i32 %to\n"
        code += "%q = getelementptr i8, ptr addrspace(1) %out, i32 16\n"
        code += "%byte = trunc i32 %b to i8\n%r = add i32 %a, 1\n"
        sources = {"memcpy": "ptr addrspace(1) %in", "memmove": "ptr addrspace(1) %q", "memset": "i8 %byte"}
        for op, source in sources.items():
            yield Case(
                f"{op}.{size}", t, t, code + f"call void @llvm.{op}(ptr addrspace(1) %p, {source}, i32 {size}, i1 0)"
            )


def atomics() -> Iterator[Case]:
    integer = "xchg add sub nand or max umin uinc_wrap udec_wrap usub_cond usub_sat".split()
    for t in types("i8 i16 i32 i64 half float double 2xhalf"):
        size = t.bits * t.lanes // 8
        places = {
            1: f"%p = getelementptr i8, ptr addrspace(1) %out, i32 {256 + size}\n",
            3: f"%p = getelementptr [192 x i8], ptr addrspace(3) @lds, i32 %lane, i32 {size}\n",
            5: f"%p = getelementptr i8, ptr addrspace(5) %slot, i32 {size}\n",
        }
        for space, place in places.items():
            p = f"ptr addrspace({space}) %p"
            before = place + f"store {t} %a, {p}\n"
            after = f"%new = load {t}, {p}\n%odd = trunc i32 %n to i1\n%r = select i1 %odd, {t} %old, {t} %new"
            for op in integer if t.element[0] == "i" else ["fadd", "fsub", "fmaximum"]:
                yield Case(
                    f"{op}.space{space}", t, t, before + f"%old = atomicrmw {op} {p}, {t} %b monotonic\n" + after
                )
            if t.element[0] == "i":
                code = f"%m = and {t} %c, 1\n%e = xor {t} %a, %m\n"
                code += f"%o = cmpxchg {p}, {t} %e, {t} %b monotonic monotonic\n"
                yield Case(
                    f"cmpxchg.space{space}", t, t, before + code + f"%old = extractvalue {{{t}, i1}} %o, 0\n" + after
                )


def kernel(case: Case, uniform: bool) -> str:
    t = case.operand
    # Loading whole bytes makes any contents of memory a valid operand.
    size = t.bits * t.lanes
    stored = f"i{(size + 7) // 8 * 8}"
    loads = ""
    for index, name in enumerate("abc"):
        loads += f"%at.{name} = getelementptr i8, ptr addrspace(1) %in, i32 {index * SLOT + 16}\n"
        if size % 8 == 0:
            loads += f"%{name} = load {t}, ptr addrspace(1) %at.{name}, align 16\n"
        else:
            loads += f"%bytes.{name} = load {stored}, ptr addrspace(1) %at.{name}, align 16\n"
            loads += f"%bits.{name} = trunc {stored} %bytes.{name} to i{size}\n"
            loads += f"%{name} = bitcast i{size} %bits.{name} to {t}\n"
    pointer = "ptr addrspace(1) noalias align 16"
    return f"""
define amdgpu_kernel void @"{case.name} {t}"({pointer} %inputs, {pointer} %outputs) #0 {{
entry:
{"%slot = alloca [192 x i8], align 16, addrspace(5)" if "%slot" in case.code else ""}
%lane = call i32 @llvm.amdgcn.workitem.id.x()
%group = call i32 @llvm.amdgcn.workgroup.id.x()
%first = shl i32 %group, 6
%item = add i32 %first, %lane
%in = getelementptr [{4 * SLOT} x i8], ptr addrspace(1) %inputs, i32 {"%group" if uniform else "%item"}
%out = getelementptr [{SLOT} x i8], ptr addrspace(1) %outputs, i32 %item
%n = load i32, ptr addrspace(1) %in
{loads}{case.code}
store {case.result} %r, ptr addrspace(1) %out, align 16
ret void
}}"""


def main() -> None:
    families = {family.__name__: family for family in [arithmetic, bits, division, vectors, memory, atomics]}
    print('target triple = "amdgcn-amd-amdhsa"')
    print("@lds = addrspace(3) global [64 x [192 x i8]] poison, align 16")
    print('attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }')
    for text in dict.fromkeys(kernel(case, "--uniform" in sys.argv) for case in families[sys.argv[1]]()):
        print(text)


if __name__ == "__main__":
    main()
