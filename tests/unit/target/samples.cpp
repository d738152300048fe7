#include "samples.h"

#include "target/encoding/encoding.h"
#include "target/isa/constants.h"
#include "target/isa/forms.h"
#include "target/isa/graphics.h"
#include "target/isa/immediates.h"
#include "target/isa/operand_rules.h"
#include "target/syntax/syntax.h"

namespace swell::target {
namespace {

Operand plainRegister(const Subtarget& subtarget, Opcode opcode, OperandInfo slot, unsigned index, unsigned dwords) {
  if (!slot.isPresent() || dwords == 0)
    return {};
  if (slot.type == OperandType::Mask)
    return Operand::registers(code::vcc, dwords);
  if (slot.kind == OperandKind::Literal)
    return {code::literal, 1, 0x1234};
  if (slot.kind == OperandKind::Scalar)
    return Operand::registers(sgpr(4 + 16 * index), dwords);
  unsigned number = 2 + (info(opcode).has(Flag::Matrix) ? 34 : 10) * index;
  bool needsAgprs = isMfma(subtarget, info(opcode)) && !subtarget.has(Feature::UnifiedRegisterFile) && dwords > 2;
  return Operand::registers(slot.kind == OperandKind::Agpr || needsAgprs ? agpr(number) : vgpr(number), dwords);
}

/// Sizes the data and the address for the controls. A scattered address starts each run at a multiple of 16.
void settleImage(const Subtarget& subtarget, Instruction& instruction, bool isScattered) {
  const unsigned dwords =
      imageAddressDwords(subtarget, instruction.opcode, controlsOf<ImageControls>(instruction.modifiers));
  auto runs = addressRuns(subtarget, instruction.opcode, dwords);
  if (!isScattered || runs.empty())
    runs = {uint8_t(dwords)};
  std::vector<uint8_t> registers;
  for (unsigned index = 0; index < runs.size(); ++index)
    for (unsigned dword = 0; dword < runs[index]; ++dword)
      registers.push_back(32 + 16 * index + dword);
  setAddressRegisters(subtarget, instruction, registers);
  for (Operand* data : {&instruction.results[0], &instruction.sources[slot::data]})
    if (data->isPresent())
      data->dwords = imageDataDwords(subtarget, instruction.opcode, instruction.modifiers);
}

/// The fewest controls that an image opcode is valid with.
ImageControls plainControls(const Subtarget& subtarget, Opcode opcode) {
  if (has(opcode, ImageTrait::Ray))
    return rayControls(subtarget, false);
  return {.dmask = uint16_t(nameOf(opcode).ends_with("cmpswap") ? 3 : 1),
          .dimension = nameOf(opcode).starts_with("image_msaa") ? ImageDimension::Multisampled : ImageDimension::D1};
}

/// Gives tied slots the same register, and addresses the size that the rest of the instruction implies.
void settle(const Subtarget& subtarget, Instruction& instruction) {
  const OpcodeInfo& details = info(instruction.opcode);
  if (details.has(Flag::Accumulates))
    instruction.sources[2] = instruction.results[0];
  if (details.has(Flag::Swaps))
    instruction.results = {instruction.sources[0], instruction.sources[1]};
  if (!details.has(Flag::Valu))
    instruction.results[1] = {};
  if (isImage(details.format))
    settleImage(subtarget, instruction, instruction.laterAddressCount);
  else if (instruction.modifiers.texelFail)
    ++instruction.results[0].dwords;
  if ((isBuffer(details.format) || isImage(details.format)) && details.has(Flag::Atomic) &&
      instruction.results[0].isPresent())
    instruction.results[0].code = instruction.sources[slot::data].code;
  if ((isBuffer(details.format) || details.format == Format::Global) && details.sources[0].isPresent()) {
    unsigned dwords = expectedSourceDwords(subtarget, instruction, slot::address);
    instruction.sources[slot::address] = dwords ? Operand::registers(vgpr(100), dwords) : Operand();
  }
  for (unsigned slot = 0; slot < 2 && details.has(Flag::Matrix); ++slot)
    instruction.sources[slot].dwords = expectedSourceDwords(subtarget, instruction, slot);
}

Instruction plainInstruction(const Subtarget& subtarget, Opcode opcode, Encoding encoding) {
  const OpcodeInfo& details = info(opcode);
  Instruction instruction{opcode, encoding};
  for (unsigned slot = 0; slot < details.resultCount && !writesExecOnly(subtarget, details); ++slot)
    instruction.results[slot] =
        plainRegister(subtarget, opcode, details.results[slot], 0, resultDwords(subtarget, opcode, slot));
  for (unsigned slot = 0; slot < details.sourceCount; ++slot)
    instruction.sources[slot] =
        plainRegister(subtarget, opcode, details.sources[slot], slot + 1, sourceDwords(subtarget, opcode, slot));
  Modifiers& modifiers = instruction.modifiers;
  if (details.format == Format::Vop3p && !isMfma(subtarget, details))
    modifiers.opSelHi = (1 << details.sourceCount) - 1;
  if (isDpp16(encoding))
    modifiers.immediate = subtarget.has(Feature::Dpp64Bit) ? dpp::rowShare + 1 : 0x1b;
  modifiers.gds = info(opcode).has(Flag::AlwaysGds);
  for (syntax::Place place : syntax::places(subtarget, opcode, true))
    if (place.kind == syntax::Place::Immediate)
      modifiers.immediate = 1;
  if (opcode == Opcode::v_writelane_b32 || opcode == Opcode::s_barrier_signal ||
      opcode == Opcode::s_barrier_signal_isfirst || opcode == Opcode::s_barrier_init ||
      opcode == Opcode::s_get_barrier_state)
    instruction.sources[details.sourceCount - 1] = Operand::registers(code::m0);
  if (details.format == Format::Sopk && details.has(Flag::Wait))
    instruction.sources[0] = Operand::registers(code::null);
  if (details.has(Flag::Vmem) && !subtarget.has(Feature::AtomicFaddReturns) &&
      nameOf(opcode).find("add_f") != std::string_view::npos)
    instruction.results[0] = {};
  if (details.format == Format::Scratch)
    instruction.sources[slot::scalarAddress] = {};
  if (isImage(details.format))
    setControls(modifiers, plainControls(subtarget, opcode));
  settle(subtarget, instruction);
  return instruction;
}

class Variations {
public:
  Variations(const Subtarget& subtarget, const Instruction& plain, std::vector<Instruction>& samples)
      : subtarget(subtarget), plain(plain), details(info(plain.opcode)), samples(samples) {}

  void addAll() {
    if (isImage(details.format))
      addImage();
    else if (isGraphics(details.format))
      return details.format == Format::Exp ? addExport() : addInterpolation();
    if (isMemory(details.format))
      return addMemory();
    if (details.has(Flag::SideEffects) || details.has(Flag::ReadsM0))
      return;
    addOperands();
    if (details.has(Flag::Valu))
      addModifiers();
  }

private:
  const Subtarget& subtarget;
  const Instruction& plain;
  const OpcodeInfo& details;
  std::vector<Instruction>& samples;

  template <typename Change>
  void add(Change change) {
    Instruction changed = plain;
    change(changed, changed.modifiers);
    settle(subtarget, changed);
    if (changed != plain && !encodingProblem(subtarget, changed))
      samples.push_back(changed);
  }

  void addOperands() {
    for (unsigned slot = 0; slot < details.sourceCount; ++slot) {
      uint8_t dwords = plain.sources[slot].dwords;
      OperandType type = details.sources[slot].type;
      std::vector<Operand> operands = {Operand::registers(sgpr(8), dwords), Operand::integer(-3, dwords),
                                       Operand::registers(agpr(8), dwords)};
      if (!details.sources[slot].isPacked() || dwords == 1)
        operands.push_back({code::literal, dwords, 0x1234});
      if (details.sources[slot].isFloat() || type == OperandType::I32)
        operands.push_back({code::firstInlineFloat + 2, dwords});
      for (Operand operand : operands)
        add([&](Instruction& changed, Modifiers&) { changed.sources[slot] = operand; });
    }
    for (unsigned slot = 0; slot < details.resultCount; ++slot)
      for (OperandCode code : {sgpr(6), vgpr(200)})
        add([&](Instruction& changed, Modifiers&) { changed.results[slot].code = code; });
  }

  void addModifiers() {
    add([](Instruction&, Modifiers& modifiers) { modifiers.clamp = true; });
    add([](Instruction&, Modifiers& modifiers) { modifiers.omod = 3; });
    for (uint8_t bit : {1, 2, 4, 8}) {
      add([&](Instruction&, Modifiers& modifiers) { modifiers.neg = bit; });
      add([&](Instruction&, Modifiers& modifiers) { modifiers.abs = bit; });
      add([&](Instruction&, Modifiers& modifiers) { modifiers.opSel = bit; });
      if (details.sources[0].is16Bit())
        add([&](Instruction& changed, Modifiers& modifiers) {
          changed.sources[0].code = sgpr(8), modifiers.opSel = bit | 1, modifiers.neg = bit & 1;
        });
      if (hasOpSelHi(subtarget, plain.opcode))
        add([&](Instruction&, Modifiers& modifiers) { modifiers.opSelHi &= ~bit; });
    }
    if (hasTruthTable(plain.opcode))
      add([](Instruction&, Modifiers& modifiers) { modifiers.extra = 0xd6; });
    if (isMfma(subtarget, details))
      add([&](Instruction&, Modifiers& modifiers) { modifiers.extra = details.has(Flag::ReadsResult) ? 9 : 2 << 7; });
    if (plain.encoding == Encoding::Sdwa) {
      add([](Instruction&, Modifiers& modifiers) {
        modifiers.sdwaSource0 = SdwaSelect::Byte1, modifiers.sdwaSignExtend = 1;
      });
      add([](Instruction&, Modifiers& modifiers) {
        modifiers.sdwaResult = SdwaSelect::Word1, modifiers.sdwaUnused = SdwaUnused::Preserved;
      });
    }
    if (isDpp8(plain.encoding))
      add([](Instruction&, Modifiers& modifiers) { modifiers.immediate = 0x53977, modifiers.fetchInactive = true; });
    if (isDpp16(plain.encoding) && plain.opcode == Opcode::v_mov_b32)
      for (int control = 0xff; control < 0x180; ++control)
        add([&](Instruction&, Modifiers& modifiers) {
          modifiers = {.immediate = control, .rowMask = 3, .boundControl = true};
        });
  }

  void addImage() {
    auto with = [&](ImageControls controls, bool texelFail = false) {
      for (bool isScattered : {false, true})
        add([&](Instruction& changed, Modifiers& modifiers) {
          modifiers.extra |= std::bit_cast<uint16_t>(controls), modifiers.texelFail = texelFail;
          changed.laterAddressCount = isScattered;
        });
    };
    with({.dimension = ImageDimension::D3});
    with({.dimension = ImageDimension::Array2D, .a16 = 1});
    with({.array = 1, .unnormalized = 1});
    with({.a16 = 1});
    with({.r128 = 1});
    with({});
    if (details.has(Flag::Atomic))
      return with({.dmask = uint16_t(plain.sources[slot::data].dwords == 1 ? 3 : 15)});
    with({.dmask = 7, .d16 = 1});
    with({.lodWarning = 1}, true);
  }

  void addExport() {
    // Like llc, swell also prints targets that the processor lacks, and llvm-mc refuses those.
    for (uint16_t target = 0; target < 64; ++target)
      if (hasExportTarget(subtarget, target))
        add([&](Instruction& changed, Modifiers& modifiers) {
          setControls(modifiers, ExportControls{.target = target}), changed.sources[target % 4] = {};
        });
    for (ExportControls controls : {ExportControls{.done = 1}, {.compressed = 1}, {.validMask = 1}, {.row = 1}})
      add([&](Instruction& changed, Modifiers& modifiers) {
        setControls(modifiers, controls);
        changed.sources[1] = changed.sources[0], changed.sources[3] = changed.sources[2];
      });
  }

  void addInterpolation() {
    addModifiers();
    std::vector<InterpolationControls> choices = {{.high = 1}, {.outstanding = 5}, {.overtakesMemory = 1}};
    for (syntax::Place place : syntax::places(subtarget, plain.opcode, true))
      if (place.kind == syntax::Place::Attribute || place.kind == syntax::Place::Parameter)
        choices.push_back({.attribute = 31, .channel = 2, .parameter = place.kind == syntax::Place::Parameter});
    for (InterpolationControls controls : choices)
      add([&](Instruction&, Modifiers& modifiers) { setControls(modifiers, controls); });
  }

  void addMemory() {
    if (!details.accessBytes)
      return;
    OffsetRange range = isImage(details.format) ? OffsetRange() : offsetRange(subtarget, plain.opcode);
    for (int64_t offset : {range.minimum, range.maximum / 4 * 4, int64_t(8)}) {
      add([&](Instruction&, Modifiers& modifiers) { modifiers.immediate = offset; });
      for (unsigned slot : {slot::address, slot::smemOffset, slot::scalarAddress})
        add([&](Instruction& changed, Modifiers& modifiers) {
          changed.sources[slot] = {}, modifiers.immediate = offset;
        });
    }
    for (uint8_t policy : {2, 4, 16, 27, 1})
      if (!details.has(Flag::Atomic) || !(policy & cache::glc))
        add([&](Instruction&, Modifiers& modifiers) { modifiers.cachePolicy = policy; });
    add([](Instruction& changed, Modifiers&) { changed.results[0] = {}; });
    add([](Instruction&, Modifiers& modifiers) { modifiers.gds = true; });
    add([](Instruction& changed, Modifiers&) {
      for (Operand* data : {&changed.results[0], &changed.sources[1], &changed.sources[2]})
        data->code += isVgpr(data->code) ? code::firstAgpr - code::firstVgpr : 0;
    });
    if (details.format == Format::Scratch)
      for (Operand address : {Operand(), plain.sources[0]})
        add([&](Instruction& changed, Modifiers&) {
          changed.sources[0] = address, changed.sources[2] = Operand::registers(sgpr(5));
        });
    if (isBuffer(details.format)) {
      add([](Instruction&, Modifiers& modifiers) { modifiers.offen = true; });
      add([](Instruction&, Modifiers& modifiers) { modifiers.offen = modifiers.idxen = true; });
      add([](Instruction&, Modifiers& modifiers) { modifiers.addr64 = true; });
      add([](Instruction&, Modifiers& modifiers) { modifiers.texelFail = true; });
      add([](Instruction& changed, Modifiers&) { changed.sources[slot::bufferOffset] = Operand::integer(0); });
    }
    if (details.format == Format::Mtbuf)
      add([](Instruction&, Modifiers& modifiers) { modifiers.extra = 22; });
  }
};

void addPair(const Subtarget& subtarget, Instruction half, std::vector<Instruction>& samples) {
  bool isX = half.encoding == Encoding::DualX;
  Instruction move{Opcode::v_mov_b32, isX ? Encoding::DualY : Encoding::DualX};
  move.results[0] = Operand::registers(vgpr(77));
  move.sources[0] = Operand::registers(vgpr(79));
  if (canPair(subtarget, isX ? half : move, isX ? move : half))
    samples.insert(samples.end(), {isX ? half : move, isX ? move : half});
}

} // namespace

std::vector<Instruction> sampleInstructions(const Subtarget& subtarget, Opcode opcode, bool varied) {
  std::vector<Instruction> samples;
  for (unsigned index = 0; index <= static_cast<unsigned>(Encoding::DualY); ++index) {
    if (!hasEncoding(subtarget, opcode, Encoding(index)))
      continue;
    Instruction plain = plainInstruction(subtarget, opcode, Encoding(index));
    if (isDual(plain.encoding)) {
      addPair(subtarget, plain, samples);
      continue;
    }
    samples.push_back(plain);
    if (varied)
      Variations(subtarget, plain, samples).addAll();
  }
  return samples;
}

} // namespace swell::target
