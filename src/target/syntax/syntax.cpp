// The order and spelling of operands, as llvm-mc has them.

#include "target/syntax/syntax.h"

#include "target/isa/forms.h"
#include "target/syntax/graphics.h"

namespace swell::target::syntax {
namespace {

bool hasImmediate(Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  bool hasField = details.format == Format::Sopp || details.format == Format::Sopk;
  return hasField ? !details.has(Flag::NoImmediate) : isMessageReturn(opcode) || opcode == Opcode::s_set_gpr_idx_on;
}

Places aluPlaces(const Subtarget& subtarget, Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  Places list;
  bool immediateLeads = opcode == Opcode::s_setreg_b32 || opcode == Opcode::s_setreg_imm32_b32;
  if (immediateLeads)
    list.add(Place::Immediate);
  for (unsigned slot = 0; slot < details.resultCount && !writesExecOnly(subtarget, details); ++slot)
    list.add(Place::Result, slot);
  for (unsigned slot = 0; slot < details.sourceCount && !details.has(Flag::Swaps); ++slot) {
    bool isAccumulator = slot == 2 && details.has(Flag::Accumulates);
    bool isImpliedVcc = slot == 3 && details.sources[slot].type == OperandType::Mask;
    if (!isAccumulator && !isImpliedVcc)
      list.add(Place::Source, slot);
  }
  if (hasImmediate(opcode) && !immediateLeads)
    list.add(Place::Immediate);
  return list;
}

} // namespace

Places places(const Subtarget& subtarget, Opcode opcode, bool returns) {
  const OpcodeInfo& details = info(opcode);
  if (isGraphics(details.format))
    return graphicsPlaces(opcode);
  if (!isMemory(details.format))
    return aluPlaces(subtarget, opcode);
  Places list;
  auto addSources = [&](std::initializer_list<unsigned> slots) {
    for (unsigned slot : slots)
      if (details.sources[slot].isPresent())
        list.add(Place::Source, slot);
  };
  bool isVectorAtomic = details.has(Flag::Atomic) && details.has(Flag::Vmem);
  if (details.resultCount && (!isVectorAtomic || (returns && !isBuffer(details.format))))
    list.add(Place::Result);
  if (isBuffer(details.format)) {
    addSources({slot::data, slot::address, slot::resource, slot::bufferOffset});
  } else if (isPrefetch(opcode)) {
    addSources({slot::address});
    list.add(Place::Immediate);
    addSources({slot::smemOffset});
    list.add(Place::Extra);
  } else if (swapsDataFields(subtarget, opcode)) {
    addSources({slot::address, slot::secondData, slot::data});
  } else {
    addSources({0, 1, 2});
  }
  return list;
}

bool isSpelledAsHalf(const Subtarget& subtarget, Opcode opcode, Place place) {
  const OpcodeInfo& details = info(opcode);
  if (!subtarget.has(Feature::True16Syntax) || !details.has(Flag::Valu) || details.format == Format::Vop3p)
    return false;
  if (place.kind == Place::Result)
    return details.results[place.slot].is16Bit();
  bool isShiftAmount = place.slot == 2 && (opcode == Opcode::v_alignbit_b32 || opcode == Opcode::v_alignbyte_b32);
  bool isPackedByteSource = opcode == Opcode::v_cvt_pk_f32_fp8 || opcode == Opcode::v_cvt_pk_f32_bf8;
  return details.sources[place.slot].is16Bit() || isShiftAmount || isPackedByteSource;
}

std::string_view temporalHintName(const OpcodeInfo& opcode, uint8_t cachePolicy) {
  static constexpr std::string_view loads[] = {"TH_LOAD_RT",    "TH_LOAD_NT",    "TH_LOAD_HT",    "TH_LOAD_LU",
                                               "TH_LOAD_NT_RT", "TH_LOAD_RT_NT", "TH_LOAD_NT_HT", ""};
  static constexpr std::string_view stores[] = {"TH_STORE_RT",    "TH_STORE_NT",    "TH_STORE_HT",    "TH_STORE_WB",
                                                "TH_STORE_NT_RT", "TH_STORE_RT_NT", "TH_STORE_NT_HT", "TH_STORE_NT_WB"};
  static constexpr std::string_view atomics[] = {"TH_ATOMIC_RT",         "TH_ATOMIC_RETURN",
                                                 "TH_ATOMIC_NT",         "TH_ATOMIC_NT_RETURN",
                                                 "TH_ATOMIC_CASCADE_RT", "",
                                                 "TH_ATOMIC_CASCADE_NT", ""};
  unsigned hint = cachePolicy & cache::temporalHintMask;
  if (opcode.has(Flag::Atomic))
    return atomics[hint];
  bool bypasses = hint == 3 && cachePolicy >> cache::scopeShift == 3;
  if (opcode.has(Flag::Store))
    return bypasses ? "TH_STORE_BYPASS" : stores[hint];
  return bypasses ? "TH_LOAD_BYPASS" : loads[hint];
}

} // namespace swell::target::syntax
