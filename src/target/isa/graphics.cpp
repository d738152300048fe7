#include "target/isa/graphics.h"

#include "target/isa/forms.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace swell::target {
namespace {

struct DimensionRow {
  uint8_t coordinates;
  uint8_t gradients;
};

/// By `ImageDimension`.
constexpr DimensionRow dimensions[] = {{1, 1}, {2, 2}, {3, 3}, {3, 2}, {2, 1}, {3, 2}, {3, 2}, {4, 2}};

constexpr unsigned longestAddress = 12;

/// Whether it can enter an instance, and then gives the ray in that instance's space.
bool movesRay(Opcode opcode) {
  return info(opcode).resultCount > 1;
}

bool isConsecutive(std::span<const uint8_t> registers) {
  return std::ranges::adjacent_find(registers, [](unsigned one, unsigned next) { return next != one + 1; }) ==
         registers.end();
}

const char* addressProblem(const Subtarget& subtarget, const Instruction& instruction) {
  const auto registers = addressRegisters(instruction);
  const auto controls = controlsOf<ImageControls>(instruction.modifiers);
  if (subtarget.generation < Generation::Gfx10)
    return instruction.laterAddressCount || registers.size() > longestAddress ? "the address must be one short row"
                                                                              : nullptr;
  if (registers.size() != imageAddressDwords(subtarget, instruction.opcode, controls))
    return "the address has the wrong size";
  if (!instruction.laterAddressCount)
    return subtarget.generation >= Generation::Gfx12 && registers.size() > 1 ? "the address must be a list" : nullptr;
  std::span<const uint8_t> rest = registers;
  for (unsigned run : addressRuns(subtarget, instruction.opcode, registers.size())) {
    if (!isConsecutive(rest.first(run)))
      break;
    rest = rest.subspan(run);
  }
  return rest.empty() ? nullptr : "the address is scattered too widely";
}

const char* imageProblem(const Subtarget& subtarget, const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const Modifiers& modifiers = instruction.modifiers;
  const auto controls = controlsOf<ImageControls>(modifiers);
  const Generation generation = subtarget.generation;
  if (has(opcode, ImageTrait::Ray)) {
    const bool isPlain = modifiers.extra == std::bit_cast<uint16_t>(rayControls(subtarget, controls.a16)) &&
                         !modifiers.texelFail && !modifiers.cachePolicy;
    if (controls.a16 && movesRay(opcode))
      return "this ray intersection has no a16";
    return isPlain ? addressProblem(subtarget, instruction) : "a ray intersection takes no controls but a16";
  }
  const bool isGfx12Image = generation == Generation::Gfx12 && formatOf(subtarget, opcode) == Format::Mimg;
  if ((generation < Generation::Gfx10 ? controls.dimension != ImageDimension::D1 : controls.array) ||
      (controls.a16 && generation < Generation::Gfx9) || (controls.r128 && generation == Generation::Gfx9) ||
      (controls.d16 && (generation < Generation::Gfx8 || !has(opcode, ImageTrait::D16))) ||
      (isGfx12Image && (controls.unnormalized || controls.lodWarning)))
    return "the opcode lacks this image control here";
  if (has(opcode, ImageTrait::Gathers) && !std::has_single_bit<unsigned>(controls.dmask))
    return "a gather takes one channel";
  if (info(opcode).has(Flag::Atomic) && controls.dmask != 1 && controls.dmask != 3 && controls.dmask != 15)
    return "an atomic's dmask must be 1, 3 or 15";
  if ((opcode == Opcode::image_msaa_load || opcode == Opcode::image_msaa_load_x) &&
      controls.dimension < ImageDimension::Multisampled)
    return "the image must be multisampled";
  return addressProblem(subtarget, instruction);
}

const char* exportProblem(const Subtarget& subtarget, const Instruction& instruction) {
  const auto controls = controlsOf<ExportControls>(instruction.modifiers);
  const auto& sources = instruction.sources;
  if (subtarget.generation >= Generation::Gfx11 ? controls.compressed || controls.validMask : controls.row)
    return "the processor lacks this export control";
  if (controls.compressed && (sources[0] != sources[1] || sources[2] != sources[3]))
    return "a compressed export names each register twice";
  return nullptr;
}

const char* interpolationProblem(const Subtarget& subtarget, const Instruction& instruction) {
  const auto controls = controlsOf<InterpolationControls>(instruction.modifiers);
  const Format format = info(instruction.opcode).format;
  const unsigned mostOutstanding = format == Format::Ldsdir ? 15 : format == Format::Vinterp ? 7 : 0;
  if (controls.outstanding > mostOutstanding || (controls.high && format != Format::Vop3Intrp) ||
      (controls.overtakesMemory && (format != Format::Ldsdir || subtarget.generation < Generation::Gfx12)))
    return "the opcode lacks this interpolation control";
  const OpcodeInfo& details = info(instruction.opcode);
  const uint8_t halves = details.sources[0].is16Bit() | details.sources[2].is16Bit() << 2 |
                         (details.results[0].is16Bit() ? resultOpSel : 0);
  const bool hasOthers = instruction.modifiers.abs || instruction.modifiers.opSel & ~halves;
  return format == Format::Vinterp && hasOthers ? "a source takes no such modifier" : nullptr;
}

} // namespace

unsigned coordinateCount(ImageDimension dimension) {
  return dimensions[unsigned(dimension)].coordinates;
}

unsigned gradientCount(ImageDimension dimension) {
  return dimensions[unsigned(dimension)].gradients;
}

bool packsGradients(const Subtarget& subtarget, Opcode opcode, ImageControls controls) {
  return has(opcode, ImageTrait::G16) || (controls.a16 && subtarget.generation < Generation::Gfx10);
}

unsigned imageAddressDwords(const Subtarget& subtarget, Opcode opcode, ImageControls controls) {
  using enum ImageTrait;
  if (has(opcode, Ray))
    return info(opcode).sources[slot::address].dwords - (controls.a16 ? 3 : 0);
  const unsigned gradients = has(opcode, Gradients) ? gradientCount(controls.dimension) : 0;
  const unsigned position = (has(opcode, Position) ? coordinateCount(controls.dimension) : 0) + has(opcode, Level);
  return has(opcode, Offset) + has(opcode, Bias) + has(opcode, Compare) +
         2 * llvm::divideCeil(gradients, packsGradients(subtarget, opcode, controls) ? 2 : 1) +
         llvm::divideCeil(position, controls.a16 ? 2 : 1);
}

unsigned imageDataDwords(const Subtarget& subtarget, Opcode opcode, const Modifiers& modifiers) {
  if (has(opcode, ImageTrait::Ray))
    return info(opcode).results[0].dwords;
  const auto controls = controlsOf<ImageControls>(modifiers);
  const unsigned channels = has(opcode, ImageTrait::Gathers) ? 4 : std::max(std::popcount<unsigned>(controls.dmask), 1);
  const bool isPacked = controls.d16 && !subtarget.has(Feature::UnpackedD16);
  return llvm::divideCeil(channels, isPacked ? 2 : 1) + (modifiers.texelFail || controls.lodWarning);
}

llvm::SmallVector<uint8_t, 13> addressRuns(const Subtarget& subtarget, Opcode opcode, unsigned dwords) {
  llvm::SmallVector<uint8_t, 13> runs;
  if (subtarget.generation < Generation::Gfx11) {
    const unsigned fields = subtarget.has(Feature::LongAddressLists) ? Instruction::maxAddresses : 5;
    if (subtarget.generation == Generation::Gfx10 && dwords <= fields)
      runs.assign(dwords, 1);
    return runs;
  }
  if (movesRay(opcode)) // the tree, the extent with the instance mask, two vectors, and the nodes
    return {2, 2, 3, 3, uint8_t(info(opcode).sources[slot::address].dwords - 10)};
  if (has(opcode, ImageTrait::Ray)) {
    // The node, the extent, and vectors of three.
    const uint8_t node = dwords % 3 == 0 ? 2 : 1;
    runs = {node, 1};
    runs.append((dwords - node - 1) / 3, 3);
    return runs;
  }
  // The last field names all that remain.
  const unsigned fields = std::min(dwords, formatOf(subtarget, opcode) == Format::Vsample ? 4u : 5u);
  runs.assign(fields, 1);
  runs.back() += dwords - fields;
  return runs;
}

llvm::SmallVector<uint8_t, 13> addressRegisters(const Instruction& instruction) {
  const Operand first = instruction.sources[slot::address];
  llvm::SmallVector<uint8_t, 13> registers;
  for (unsigned dword = 0; dword < first.dwords; ++dword)
    registers.push_back(first.code - code::firstVgpr + dword);
  llvm::append_range(registers, std::span(instruction.laterAddresses).first(instruction.laterAddressCount));
  return registers;
}

void setAddressRegisters(const Subtarget& subtarget, Instruction& instruction, std::span<const uint8_t> registers) {
  // Sources differ on the order of a ray's halves in gfx11's other form.
  const Generation firstWithoutRows = has(instruction.opcode, ImageTrait::Ray) ? Generation::Gfx11 : Generation::Gfx12;
  const size_t row = subtarget.generation < firstWithoutRows && isConsecutive(registers) ? registers.size() : 1;
  instruction.sources[slot::address] = Operand::registers(vgpr(registers[0]), row);
  instruction.laterAddressCount = registers.size() - row;
  instruction.laterAddresses = {};
  std::ranges::copy(registers.subspan(row), instruction.laterAddresses.begin());
}

ImageControls rayControls(const Subtarget& subtarget, bool a16) {
  return {.dmask = 15, .unnormalized = subtarget.generation < Generation::Gfx12, .a16 = a16, .r128 = true};
}

bool hasExportTarget(const Subtarget& subtarget, unsigned target) {
  using namespace exportTarget;
  const Generation generation = subtarget.generation;
  if (target == null || target >= firstParameter)
    return generation < Generation::Gfx11;
  if (target == firstPosition + 4 || target == primitive)
    return generation >= Generation::Gfx10;
  if (target == firstDualSource || target == firstDualSource + 1)
    return generation >= Generation::Gfx11;
  return target <= depth || (target >= firstPosition && target < firstPosition + 4);
}

const char* graphicsProblem(const Subtarget& subtarget, const Instruction& instruction) {
  const Format format = info(instruction.opcode).format;
  if (isImage(format))
    return imageProblem(subtarget, instruction);
  return format == Format::Exp ? exportProblem(subtarget, instruction) : interpolationProblem(subtarget, instruction);
}

} // namespace swell::target
