"""Prints a module of seeded random expression trees, under every mix of flags, modes and uniformity."""

import random
import struct
import sys

MODES = ["ieee,ieee", "preserve-sign,preserve-sign", "dynamic,dynamic"]
FLAGS = ["", "", "contract", "contract", "nsz", "contract nsz", "reassoc contract nsz", "nnan", "fast"]
CONSTANTS = [0.0, -0.0, 0.5, 1.0, -1.0, 2.0, 4.0, 7.0, -3.0, 0.15625, 1024.0]
ELEMENTS = {"half": "i16", "float": "i32", "double": "i64"}


class Tree:
    def __init__(self, generator: random.Random, lanes: int) -> None:
        self.random = generator
        self.lanes = lanes
        self.usual_flags = generator.choice(FLAGS)
        self.lines: list[str] = []
        self.made: dict[str, list[str]] = {element: [] for element in ELEMENTS}

    def type(self, element: str) -> str:
        return element if self.lanes == 1 else f"<{self.lanes} x {element}>"

    def emit(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}\n")
        return name

    def flags(self) -> str:
        return self.usual_flags if self.random.random() < 0.8 else self.random.choice(FLAGS)

    def constant(self, element: str, *choices: float) -> str:
        values = [self.random.choice(choices or CONSTANTS) for _ in range(self.lanes)]
        if self.random.random() < 0.7:
            values = values[:1] * self.lanes
        texts = ["0x" + struct.pack(">d", value).hex() for value in values]
        return texts[0] if self.lanes == 1 else "<" + ", ".join(f"{element} {text}" for text in texts) + ">"

    def leaf(self, element: str) -> str:
        if self.random.random() < 0.2:
            return self.constant(element)
        if self.made[element] and self.random.random() < 0.2:
            return self.random.choice(self.made[element])
        base = self.random.choice(["%uniform", "%divergent", "%divergent"])
        address = self.emit(f"getelementptr i8, ptr addrspace(1) {base}, i32 {32 * self.random.randrange(8)}")
        if self.lanes > 1 or self.random.random() < 0.6:
            return self.emit(f"load {self.type(element)}, ptr addrspace(1) {address}")
        pair = self.emit(f"load <2 x {element}>, ptr addrspace(1) {address}")
        if self.random.random() < 0.3:
            pair = self.emit(f"fneg <2 x {element}> {pair}")
        return self.emit(f"extractelement <2 x {element}> {pair}, i32 {self.random.randrange(2)}")

    def call(self, name: str, element: str, *operands: str) -> str:
        arguments = ", ".join(f"{self.type(element)} {operand}" for operand in operands)
        return self.emit(f"call {self.flags()} {self.type(element)} @llvm.{name}({arguments})")

    def node(self, element: str, depth: int) -> str:
        if depth == 0:
            return self.leaf(element)
        value = self.operation(element, depth)
        self.made[element].append(value)
        return value

    def operation(self, element: str, depth: int) -> str:
        def child(of: str = element) -> str:
            return self.node(of, self.random.choice([depth - 1, depth - 1, self.random.randrange(depth)]))

        t = self.type(element)
        kinds = ["fmul"] * 5 + ["fadd"] * 4 + ["fsub", "fneg", "convert"] * 2
        kind = self.random.choice([*kinds, "fabs", "fma", "fmuladd", "bound", "extremum", "select", "shuffle", "mask"])
        if kind in ("fmul", "fadd", "fsub"):
            return self.emit(f"{kind} {self.flags()} {t} {child()}, {child()}")
        if kind in ("fma", "fmuladd"):
            return self.call(kind, element, child(), child(), child())
        if kind == "fabs":
            return self.call(kind, element, child())
        if kind == "convert":
            source = self.random.choice(["half", "half", "double"] if element == "float" else ["float"])
            narrows = source == "double" or element == "half"
            return self.emit(
                f"{'fptrunc' if narrows else 'fpext'} {self.flags()} {self.type(source)} {child(source)} to {t}"
            )
        if kind == "bound":
            raised = self.call("maxnum", element, child(), self.constant(element, 0.0, 0.0, -3.0))
            return self.call("minnum", element, raised, self.constant(element, 1.0, 1.0, 7.0))
        if kind == "extremum":
            first, second = self.random.choices(self.random.choice([["minnum", "maxnum"], ["minimum", "maximum"]]), k=2)
            return self.call(first, element, self.call(second, element, child(), child()), child())
        if kind == "select":
            predicate = self.random.choice(["olt", "oge", "one", "ule", "ugt", "ueq", "uno"])
            condition = self.emit(f"fcmp {predicate} {t} {child()}, {self.leaf(element)}")
            return self.emit(f"select {self.type('i1')} {condition}, {t} {child()}, {t} {child()}")
        if kind == "shuffle" and self.lanes > 1:
            mask = ", ".join(f"i32 {self.random.randrange(self.lanes)}" for _ in range(self.lanes))
            return self.emit(f"shufflevector {t} {child()}, {t} poison, {self.type('i32')} <{mask}>")
        if kind == "mask" and self.lanes == 1:
            integer = ELEMENTS[element]
            sign = 2 ** (int(integer[1:]) - 1)
            logic, mask = self.random.choice([("xor", -sign), ("or", -sign), ("and", sign - 1)])
            bits = self.emit(f"bitcast {t} {self.leaf(element)} to {integer}")
            return self.emit(f"bitcast {integer} {self.emit(f'{logic} {integer} {bits}, {mask}')} to {t}")
        return self.emit(f"fneg {self.flags()} {t} {child()}")


def kernel(name: str, generator: random.Random) -> str:
    tree = Tree(generator, generator.choice([1, 1, 1, 2, 2, 3]))
    element = generator.choice(["half", "float", "float", "double"])
    result = tree.node(element, generator.randint(2, 4))
    modes = (
        f'"denormal-fp-math"="{generator.choice(MODES[:1] + MODES)}" "denormal-fp-math-f32"="{generator.choice(MODES)}"'
    )
    parameters = "ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %uniform"
    return f"""define amdgpu_kernel void @{name}({parameters}) {modes} {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %divergent = getelementptr [256 x i8], ptr addrspace(1) %uniform, i32 %id
{"".join(tree.lines)}  %at = getelementptr [32 x i8], ptr addrspace(1) %out, i32 %id
  store {tree.type(element)} {result}, ptr addrspace(1) %at
  ret void
}}
"""


if __name__ == "__main__":
    first_seed, count = map(int, sys.argv[1:])
    for seed in range(first_seed, first_seed + count):
        print(kernel(f"tree{seed}", random.Random(seed)))
