"""Turns the instruction tables into C++. Usage: generate.py OUTPUT_FOLDER FEATURE_TABLE INSTRUCTION_TABLE..."""

import fnmatch
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

# In the order of `InstructionSet`.
SETS = "600 700 8 9g 900 904 906 908 90a 94g 942 950 1010 1011 1030 1100 1150 12".split()
GENERATIONS = {"7": ("600", "700"), "9": ("9g", "950"), "10": ("1010", "1030"), "11": ("1100", "1150")}
NUMBER_MARKS = {"": 0, "lds": 0x400, "scale": 0x800}  # as in `Variant`
KINDS = {"v": "Vector", "s": "Scalar", "a": "Agpr", "k": "Literal", "c": "VectorOrInline"}
WIDE_TYPES = {"i64", "f64", "v2i32", "v2f32", "mask"}
SHORTHANDS = {"float": ["uses_mode", "modifiers", "clamp", "omod"]}
NOT_FLAGS = {"commutes", "slow", "wide"}
UNITS = {
    "salu": "sop1 sop2 sopk sopc",
    "valu": "vop1 vop2 vopc vop3 vop3p",
    "vmem": "flat global scratch mubuf mtbuf mimg",
}
# For each way to address memory: its format, the sources around the data, and the instruction sets that have it.
ADDRESSINGS = {
    "flat": ("flat", "i64 {}", "700-12"),
    "global": ("global", "i64 {} s:i64", "9-12"),
    "scratch": ("scratch", "i32 {} s:i32", "9-12"),
    "buffer": ("mubuf", "i64 {} s:x4 s:i32", "7-12"),
}
PAIRINGS = ("reversed", "inverse", "twin")
BANNER = "// Generated from the tables in src/target: edit those.\n"


@dataclass
class Row:
    name: str
    format: str
    results: list[str]
    sources: list[str]
    properties: dict[str, str]
    variants: dict[str, tuple[str, int]] = field(default_factory=dict)
    exec_variants: dict[str, tuple[str, int]] = field(default_factory=dict)
    mnemonics: dict[str, str] = field(default_factory=dict)


def by_set(column: str) -> Iterator[tuple[str, str]]:
    """The instruction sets and values of a column such as `7,10:40 8-9:28`."""
    for entry in column.split():
        spans, value = entry.split(":")
        for span in spans.split(","):
            ends = span.split("-")
            first = SETS.index(GENERATIONS.get(ends[0], ends)[0])
            last = SETS.index(GENERATIONS.get(ends[-1], ends)[-1])
            yield from ((name, value) for name in SETS[first : last + 1])


def parse_numbers(column: str, section: str) -> dict[str, tuple[str, int]]:
    variants = {}
    for instruction_set, value in by_set(column):
        other_format, _, value = value.rpartition("/")
        number, _, mark = value.partition("+")
        variants[instruction_set] = (other_format or section, int(number) | NUMBER_MARKS[mark])
    return variants


def parse_row(line: str, heading: str) -> Row:
    section, _, common_words = heading[1:].partition("]")
    name, operands, words, numbers, *exec_numbers = line.split("|")
    results, sources = operands.split("=")
    expanded = [part for word in (words + common_words).split() for part in SHORTHANDS.get(word, [word])]
    expanded += [unit for unit, formats in UNITS.items() if section in formats.split()]
    properties = dict(word.partition("=")[::2] for word in expanded)
    row = Row(name.strip(), section, results.split(), sources.split(), properties, parse_numbers(numbers, section))
    row.exec_variants = parse_numbers("".join(exec_numbers), section)
    return row


def exec_twin(compare: Row) -> Row:
    """The form of a compare that also writes EXEC."""

    def renamed(names: dict[str, str]) -> dict[str, str]:
        return {key: name.replace("v_cmp_", "v_cmpx_") for key, name in names.items()}

    return replace(
        compare,
        name=compare.name.replace("v_cmp_", "v_cmpx_"),
        properties=renamed(compare.properties) | {"writes_exec": "", "twin": compare.name},
        variants=compare.exec_variants,
        mnemonics=renamed(compare.mnemonics),
    )


def addressed(access: Row, addressing: str) -> Row:
    """The row that a row such as `*_load_b32` stands for in one way of addressing."""
    format_name, sources, spans = ADDRESSINGS[addressing]
    sets = dict(by_set(f"{spans}:"))
    return replace(
        access,
        name=access.name.replace("*", addressing),
        format=format_name,
        sources=sources.format(*access.sources or "-").removesuffix(" -").split(),
        properties=access.properties | {"vmem": ""},
        variants={name: (format_name, number) for name, (_, number) in access.variants.items() if name in sets},
        mnemonics={name: text.replace("*", addressing) for name, text in access.mnemonics.items() if name in sets},
    )


def lines_of(path: Path) -> Iterator[tuple[int, str, str]]:
    """The number, heading and text of each line that is neither a heading nor a comment."""
    heading = ""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        text = line.partition("#")[0].rstrip()
        if text.startswith("["):
            heading = text
        elif text:
            yield number, heading, text


def parse_table(path: Path) -> list[Row]:
    rows: list[Row] = []
    for number, heading, text in lines_of(path):
        try:
            if text.startswith(" "):
                rows[-1].mnemonics.update(by_set(text))
            else:
                rows.append(parse_row(text, heading))
        except (ValueError, KeyError) as error:
            sys.exit(f"{path}:{number}: {error}")
    rows += [addressed(row, addressing) for row in rows if "*" in row.name for addressing in row.format.split()]
    rows = [row for row in rows if "*" not in row.name]
    rows += [exec_twin(row) for row in rows if row.exec_variants]
    by_name = {row.name: row for row in rows}
    for row in rows:
        for pairing in row.properties.keys() & PAIRINGS:
            by_name[row.properties[pairing]].properties[pairing] = row.name
    return rows


def camel(word: str) -> str:
    return "".join(part.capitalize() for part in word.split("_"))


def braced(items: list[str]) -> str:
    return "{" + ", ".join(items) + "}"


def operand_info(row: Row, operand: str, is_result: bool) -> str:
    if operand == "-":
        return "{}"
    prefix, _, name = operand.rpartition(":")
    if prefix:
        kind = KINDS[prefix]
    elif name == "mask" or "salu" in row.properties or row.format == "smem":
        kind = "Scalar"
    else:
        kind = "Any" if "valu" in row.properties and not is_result else "Vector"
    if name.startswith("x"):
        return f"{{OperandType::Tuple, OperandKind::{kind}, {name[1:]}}}"
    return f"{{OperandType::{name.upper()}, OperandKind::{kind}, {1 + (name in WIDE_TYPES)}}}".replace("MASK", "Mask")


def latency_class(row: Row) -> str:
    rules = [
        ("matrix", "Matrix"), ("double trans", "DoubleTrans"), ("double", "Double"), ("trans", "Trans"),
        ("valu slow", "QuarterRate"), ("wide", "Valu64"), ("valu", "Valu"), ("salu slow", "SaluFloat"),
        ("salu", "Salu"), ("vmem", "Vmem"),
    ]  # fmt: skip
    matches = (latency for needs, latency in rules if set(needs.split()) <= row.properties.keys())
    return next(matches, {"smem": "Smem", "ds": "Lds", "ldsdir": "Lds"}.get(row.format, "Control"))


def matrix_shape(row: Row) -> str:
    if "matrix" not in row.properties:
        return "{}"
    sizes = [*row.properties["matrix"].split("x"), "1"][:4]
    return braced([*sizes, *(f"MatrixElement::{camel(name)}" for name in row.properties["types"].split(","))])


def opcode_info(row: Row) -> str:
    properties = row.properties
    flags = [word for word, value in properties.items() if word == "matrix" or not (value or word in NOT_FLAGS)]
    paired = {"reversed": row.name} if "commutes" in properties else properties
    return braced([
        " | ".join(f"flag(Flag::{camel(word)})" for word in flags) or "0",
        f"Format::{camel(row.format)}",
        f"LatencyClass::{latency_class(row)}",
        str(len(row.results)),
        str(len(row.sources)),
        properties.get("bytes", "0"),
        properties.get("dual", "OpcodeInfo::noDual"),
        *(f"Opcode::{(properties | paired).get(pairing, 'invalid')}" for pairing in PAIRINGS),
        braced([braced([operand_info(row, operand, True) for operand in row.results])]),
        braced([braced([operand_info(row, operand, False) for operand in row.sources])]),
        matrix_shape(row),
    ])  # fmt: skip


def image_traits(row: Row) -> str:
    traits = row.properties.get("image", "").split(",")
    return " | ".join(f"trait(ImageTrait::{camel(word)})" for word in traits if word) or "0"


def opcodes_header(rows: list[Row]) -> str:
    enumerators = "".join(f"  {row.name},\n" for row in rows)
    return (
        f"{BANNER}#pragma once\n\n#include <cstdint>\n\nnamespace swell::target {{\n\n"
        f"enum class Opcode : uint16_t {{\n{enumerators}}};\n\n"
        f"constexpr unsigned opcodeCount = {len(rows)};\n\n}} // namespace swell::target\n"
    )


def array(declaration: str, entries: list[str]) -> str:
    return f"const {declaration} = {{\n" + "".join(f"  {entry},\n" for entry in entries) + "};\n"


def table_data(rows: list[Row]) -> str:
    """Names are offsets into one pool, not pointers, so that the tables need no relocation at start-up."""
    names = {row.name for row in rows}
    offsets: dict[str, int] = {}
    size = 0
    for name in sorted(names.union(*(row.mnemonics.values() for row in rows))):
        offsets[name] = size
        size += len(name) + 1

    def variant(row: Row, instruction_set: str) -> str:
        format_name, number = row.variants.get(instruction_set, ("none", 0))
        return f"{{{number}, {offsets[row.mnemonics.get(instruction_set, row.name)]}, Format::{camel(format_name)}}}"

    def key(index: int, instruction_set: str) -> tuple[str, int]:
        return rows[index].variants.get(instruction_set, ("", 0))

    for instruction_set in SETS:
        keys = [key(index, instruction_set) for index, row in enumerate(rows) if instruction_set in row.variants]
        if len(set(keys)) != len(keys):
            sys.exit(f"two rows share a number in the instruction set {instruction_set}")

    return "".join([
        BANNER,
        "const char namePool[] =\n" + "\n".join(f'  "{name}\\0"' for name in offsets) + ";\n",
        array("uint16_t opcodeNames[]", [str(offsets[row.name]) for row in rows]),
        array("Opcode opcodesByName[]", [f"Opcode::{name}" for name in sorted(names)]),
        array("OpcodeInfo opcodeInfos[]", [opcode_info(row) for row in rows]),
        array("uint16_t imageTraits[]", [image_traits(row) for row in rows]),
        array("Variant variants[]", [variant(row, instruction_set) for instruction_set in SETS for row in rows]),
    ])  # fmt: skip


def feature_data(path: Path, rows: list[Row]) -> str:
    """LLVM's features in the order of their names, each with a run of `switchedOpcodes`."""
    opcodes: list[str] = []
    entries: dict[str, str] = {}
    for number, heading, text in lines_of(path):
        names, _, effects = text.partition("|")
        features = [f"Feature::{word}" for word in effects.split() if word[0].isupper()]
        first = len(opcodes)
        for pattern in (word for word in effects.split() if not word[0].isupper()):
            matches = fnmatch.filter((row.name for row in rows), pattern)
            opcodes += matches or sys.exit(f"{path}:{number}: no opcode matches {pattern}")
        fields = [f"Effect::{camel(heading.strip('[]'))}", str(first), str(len(opcodes) - first), *features]
        entries |= {name: braced([f'"{name}"', *fields]) for name in names.split()}
    return "".join([
        BANNER,
        array("Opcode switchedOpcodes[]", [f"Opcode::{name}" for name in opcodes]),
        array("LlvmFeature llvmFeatures[]", [entries[name] for name in sorted(entries)]),
    ])  # fmt: skip


def write_if_changed(path: Path, text: str) -> None:
    """Most edits to the tables leave the enum as it is, and then nothing that includes it is rebuilt."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    folder = Path(sys.argv[1])
    rows = [Row("invalid", "none", [], [], {})] + [row for path in sys.argv[3:] for row in parse_table(Path(path))]
    write_if_changed(folder / "opcodes.h", opcodes_header(rows))
    write_if_changed(folder / "table_data.inc", table_data(rows))
    write_if_changed(folder / "feature_data.inc", feature_data(Path(sys.argv[2]), rows))


if __name__ == "__main__":
    main()
