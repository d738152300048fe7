#pragma once

// The part of the instruction tables that only src/target needs: each opcode's number and mnemonic on a processor.

#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::target {

/// An opcode in one instruction set.
struct Variant {
  static constexpr uint16_t ldsMark = 0x400;   ///< the LDS bit is set
  static constexpr uint16_t scaleMark = 0x800; ///< `v_mfma_ld_scale_b32` goes in front

  uint16_t markedNumber;
  uint16_t mnemonic; ///< an offset into `namePool`
  Format format;

  unsigned number() const { return markedNumber & (ldsMark - 1); }
};

extern const char namePool[];
extern const uint16_t opcodeNames[];
extern const Opcode opcodesByName[];
extern const Variant variants[];

inline const Variant& variantOf(InstructionSet set, Opcode opcode) {
  return variants[static_cast<unsigned>(set) * opcodeCount + static_cast<unsigned>(opcode)];
}

inline const Variant& variantOf(const Subtarget& subtarget, Opcode opcode) {
  return variantOf(subtarget.processor->instructionSet, opcode);
}

} // namespace swell::target
