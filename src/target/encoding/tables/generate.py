"""Turns the instruction tables into C++. Usage: generate.py OUTPUT_FOLDER TABLE..."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# In the order of `InstructionSet`.
SETS = "7 8 9g 900 904 906 908 90a 94g 942 950 1010 1011 1030 1100 1150 12".split()
GENERATIONS = {"9": ("9g", "950"), "10": ("1010", "1030"), "11": ("1100", "1150")}
NUMBER_MARKS = {"": 0, "lds": 0x400, "scale": 0x800}  # as in `Variant`
KINDS = {"v": "Vector", "s": "Scalar", "a": "Agpr", "k": "Literal", "c": "VectorOrInline"}
WIDE_TYPES = {"i64", "f64", "v2i32", "v2f32", "mask"}
SHORTHANDS = {"float": ["uses_mode", "modifiers", "clamp", "omod"]}
NOT_FLAGS = {"commutes", "slow", "wide"}
UNITS = {"salu": "sop1 sop2 sopk sopc", "valu": "vop1 vop2 vopc vop3 vop3p", "vmem": "flat global scratch mubuf mtbuf"}
FLOAT_OPPOSITES = "f:t o:u lt:nlt le:nle gt:ngt ge:nge eq:neq lg:nlg"
INTEGER_OPPOSITES = "f:t lt:ge le:gt eq:ne eq:lg"
BANNER = "// Generated from src/target/encoding/tables: edit those.\n"


@dataclass
class Row:
    name: str
    format: str
    results: list[str]
    sources: list[str]
    properties: dict[str, str]
    variants: dict[str, tuple[str, int]] = field(default_factory=dict)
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


def parse_row(line: str, section: str) -> Row:
    name, operands, words, numbers = line.split("|")
    results, sources = operands.split("=")
    expanded = [part for word in words.split() for part in SHORTHANDS.get(word, [word])]
    expanded += [unit for unit, formats in UNITS.items() if section in formats.split()]
    properties = dict(word.partition("=")[::2] for word in expanded)
    row = Row(name.strip(), section, results.split(), sources.split(), properties)
    for instruction_set, value in by_set(numbers):
        other_format, _, value = value.rpartition("/")
        number, _, mark = value.partition("+")
        row.variants[instruction_set] = (other_format or section, int(number) | NUMBER_MARKS[mark])
    return row


def parse_table(path: Path) -> list[Row]:
    rows: list[Row] = []
    section = ""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        text = line.partition("#")[0].rstrip()
        try:
            if text.startswith("["):
                section = text.strip("[]")
            elif text.startswith(" "):
                rows[-1].mnemonics.update(by_set(text))
            elif text:
                rows.append(parse_row(text, section))
        except (ValueError, KeyError) as error:
            sys.exit(f"{path}:{number}: {error}")
    return rows


def camel(word: str) -> str:
    return "".join(part.capitalize() for part in word.split("_"))


def operand_info(row: Row, operand: str, is_result: bool) -> str:
    if operand == "-":
        return "{}"
    prefix, _, name = operand.rpartition(":")
    if prefix:
        kind = KINDS[prefix]
    elif name == "mask" or row.name.startswith("s_"):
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
    return next(matches, {"smem": "Smem", "ds": "Lds"}.get(row.format, "Control"))


def inverse_names(row: Row) -> Iterator[str]:
    if match := re.fullmatch(r"([sv]_cmp[kx]?)_(\w+)_(\w+)", row.name):
        for pair in (FLOAT_OPPOSITES if match[3].startswith("f") else INTEGER_OPPOSITES).split():
            conditions = pair.split(":")
            if match[2] in conditions:
                conditions.remove(match[2])
                yield f"{match[1]}_{conditions[0]}_{match[3]}"
    if match := re.fullmatch(r"s_bitcmp(\d)(\w+)", row.name):
        yield f"s_bitcmp{1 - int(match[1])}{match[2]}"


def twin_names(row: Row) -> list[str]:
    if row.format == "ds":
        return [row.name.replace("_rtn", ""), "_rtn_".join(row.name.rsplit("_", 1))]
    return [row.name.replace("v_cmpx_", "v_cmp_"), row.name.replace("v_cmp_", "v_cmpx_")]


def opcode_info(row: Row, names: set[str]) -> str:
    def first_other(candidates: Iterator[str] | list[str]) -> str:
        return next((name for name in candidates if name in names and name != row.name), "invalid")

    properties = row.properties
    flags = [f"flag(Flag::{camel(word)})" for word, value in properties.items() if not value and word not in NOT_FLAGS]
    commuted = row.name if "commutes" in properties else properties.get("reversed", "invalid")
    fields = [
        " | ".join(flags) or "0",
        f"Format::{camel(row.format)}",
        f"LatencyClass::{latency_class(row)}",
        str(len(row.results)),
        str(len(row.sources)),
        properties.get("bytes", "0"),
        properties.get("dual", "OpcodeInfo::noDual"),
        *(f"Opcode::{name}" for name in (commuted, first_other(inverse_names(row)), first_other(twin_names(row)))),
        "{{" + ", ".join(operand_info(row, operand, True) for operand in row.results) + "}}",
        "{{" + ", ".join(operand_info(row, operand, False) for operand in row.sources) + "}}",
    ]
    return "{" + ", ".join(fields) + "}"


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
        array("OpcodeInfo opcodeInfos[]", [opcode_info(row, names) for row in rows]),
        array("Variant variants[]", [variant(row, instruction_set) for instruction_set in SETS for row in rows]),
    ])  # fmt: skip


def write_if_changed(path: Path, text: str) -> None:
    """Most edits to the tables leave the enum as it is, and then nothing that includes it is rebuilt."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    folder = Path(sys.argv[1])
    rows = [Row("invalid", "none", [], [], {})] + [row for path in sys.argv[2:] for row in parse_table(Path(path))]
    write_if_changed(folder / "opcodes.h", opcodes_header(rows))
    write_if_changed(folder / "table_data.inc", table_data(rows))


if __name__ == "__main__":
    main()
