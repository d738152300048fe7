#include "check/comparison.h"

#include "check/reference/addresses.h"
#include "check/reference/real.h"
#include "check/reference/wave.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <charconv>

namespace swell::check {
namespace {

/// The type of the elements that an operation stores.
Type storedType(const Operation& store) {
  if (store.name.starts_with("llvm.mem") || store.fields.size() > 1)
    return Type::integer(32);
  if (store.name.ends_with(".lds") || store.name.starts_with("llvm.amdgcn.ds."))
    return Type::integer(32);
  return store.operands[store.name == "cmpxchg" || store.name.starts_with("atomicrmw") ? 1 : 0].type;
}

std::string decimal(double number, Format format) {
  char text[32];
  char* end = format == Format::Double ? std::to_chars(text, std::end(text), number).ptr
                                       : std::to_chars(text, std::end(text), static_cast<float>(number)).ptr;
  return {text, end};
}

std::string describeValue(uint64_t bits, unsigned width, Format format) {
  if (format != Format::None && infoOf(format).bits == width)
    return concat(Hex{bits}, " (", decimal(decode(bits, format), format), ")");
  return concat(Hex{bits}, " (", llvm::SignExtend64(bits, width), ")");
}

std::vector<Stored> storedInPages(Memory& memory, llvm::function_ref<bool(uint64_t page)> isWanted) {
  std::vector<Stored> values;
  uint64_t address = 0;
  for (uint64_t page : memory.pageAddresses()) {
    if (!isWanted(page))
      continue;
    for (address = std::max(address, page); address < page + Memory::pageSize;) {
      const Cell& cell = memory[address];
      if (!cell.store) {
        ++address;
        continue;
      }
      unsigned bytes = memory.annotatedBytes(address);
      if (!bytes) {
        unsigned most = std::clamp(storedType(*cell.store).bits / 8, 1u, 8u);
        for (bytes = 1; bytes < most; ++bytes) {
          const Cell* next = memory.find(address + bytes);
          if (!next || next->store != cell.store || next->piece == 1 ||
              (next->doubt == Doubt::Poison) != (cell.doubt == Doubt::Poison))
            break;
        }
      }
      values.push_back({address, bytes, memory.read(address, bytes), cell.store, cell.writes.item});
      address += bytes;
    }
  }
  return values;
}

} // namespace

bool isCheckable(const Scalar& value, unsigned bits) {
  if (value.object)
    return false;
  return value.unknown != lowMask(bits) || (value.format != Format::None && value.high - value.low < infinity);
}

std::string describeValues(const Scalar& expected, uint64_t actual, unsigned bits, Format format) {
  format = expected.format != Format::None ? expected.format : format;
  std::string text = concat("  the code leaves ", describeValue(actual, bits, format), "\n");
  append(text, "  the IR gives    ", describeValue(expected.bits, bits, format));
  if (expected.unknown && expected.format != Format::None && expected.low <= expected.high)
    append(text, ", or any of ", decimal(expected.low, format), " to ", decimal(expected.high, format));
  else if (expected.unknown)
    append(text, ", but for the bits ", Hex{expected.unknown});
  return text;
}

const Symbol* symbolAt(const Program& program, uint64_t address) {
  auto found = llvm::find_if(
      program.symbols, [&](const Symbol& symbol) { return address - symbol.object.address < symbol.object.size; });
  return found == program.symbols.end() ? nullptr : &*found;
}

Expected::Expected(const Program& program, const Input& input, Outcome& outcome) {
  auto checkable = [&](std::vector<Stored> values) {
    hasOpenValues |=
        std::erase_if(values, [](const Stored& stored) { return !isCheckable(stored.value, 8 * stored.bytes); }) != 0;
    return values;
  };
  visible = checkable(storedInPages(outcome.memory, [&](uint64_t page) {
    const Symbol* symbol = isInputAddress(page) ? nullptr : symbolAt(program, page);
    return isInputAddress(page) || (symbol && symbol->visible);
  }));
  auto addOutput = [&](const Scalar& value, unsigned bits) {
    (isCheckable(value, bits) ? hasShaderOutput : hasOpenValues) = true;
  };
  for (const Exported& made : outcome.exports)
    for (unsigned index = 0; index < 4; ++index)
      if (const Type& type = made.source->operands[2].type; made.channels >> index / type.count & 1)
        addOutput(made.values[index], type.bits);
  // Without their types, values count only if all their bits are known, or they have a range.
  for (const Returned& returned : outcome.returns)
    for (const Scalar& value : returned.values)
      addOutput(value, value.format == Format::None && value.unknown ? std::bit_width(value.unknown) : 64);
  if (!input.lenient || !visible.empty() || hasShaderOutput)
    return;
  inLds = checkable(storedInPages(outcome.memory, isLocalAddress));
  unplaced = checkable(outcome.unplacedStores);
}

std::string describeAddress(uint64_t address, const Program& program, const Input& input) {
  if (const Symbol* symbol = symbolAt(program, address))
    return concat("@", symbol->name, " + ", address - symbol->object.address);
  uint64_t region = (address >> regionBits) - firstRegion;
  if (region >= input.arguments.size())
    return concat(Hex{address});
  auto offset = static_cast<int64_t>(address - bufferAddress(region));
  return concat("argument ", region, offset < 0 ? " - " : " + ", std::abs(offset), " (", Hex{address}, ")");
}

std::string describeMismatch(const Stored& stored, uint64_t actual, const Program& program, const Input& input) {
  std::string text = concat("at ", describeAddress(stored.address, program, input), "\n",
                            describeValues(stored.value, actual, 8 * stored.bytes, storedType(*stored.store).format));
  append(text, "\n  stored by work-item ", stored.item % Wave::itemsPerGroup, " of group ",
         stored.item / Wave::itemsPerGroup);
  return concat(text, " in: ", describe(*stored.store));
}

std::string describeInput(const Input& input, const Function& kernel) {
  auto sizes = [](const std::array<uint32_t, 3>& size) { return concat(size[0], "x", size[1], "x", size[2]); };
  std::string text = concat(input.name, ": grid ", sizes(input.grid), ", block ", sizes(input.block));
  if (kernel.entry)
    text = concat(input.name, ": lanes ", Hex{input.liveLanes});
  for (const auto& [index, parameter] : llvm::enumerate(kernel.parameters)) {
    const Type& type = parameter.value.type;
    const std::vector<uint8_t>& bytes = input.arguments[index].bytes;
    if (type.kind == Type::Pointer || type.kind == Type::Aggregate || type.scalars() != 1 ||
        bytes.size() < type.bytes() || parameter.perLane)
      continue;
    uint64_t bits = 0;
    for (unsigned byte = 0; byte < type.bytes(); ++byte)
      bits |= uint64_t(bytes[byte]) << 8 * byte;
    append(text, ", argument ", index, " = ");
    type.kind == Type::Float ? append(text, decimal(decode(bits, type.format), type.format))
                             : append(text, llvm::SignExtend64(bits, type.bits));
  }
  return text;
}

} // namespace swell::check
