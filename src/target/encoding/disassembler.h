#pragma once

// All that the emulator shares with the compiler: how instructions are written down. What they do, and what the
// hardware forbids, is not to be had here.

#include "target/encoding/opcodes.h"
#include "target/encoding/signature.h"

#include <memory>
#include <optional>
#include <span>
#include <string>

namespace swell::target {

struct Subtarget;

/// An opcode's format and operands, in the slots of `Instruction`.
struct Signature {
  Format format = Format::None;
  uint8_t sourceCount = 0;
  std::array<OperandInfo, Instruction::maxResults> results;
  std::array<OperandInfo, Instruction::maxSources> sources;
};

Signature signatureOf(Opcode opcode);

/// Reads and prints the machine code of one processor, for one wave size.
class Disassembler {
public:
  /// `elfMachine` is an `EF_AMDGPU_MACH` number. Fails where there are no tables for it.
  Disassembler(unsigned elfMachine, unsigned waveSize);

  /// The instruction that `words` starts with; nothing if it is unknown, malformed or cut short.
  std::optional<Decoded> decode(std::span<const uint32_t> words) const;
  /// An opcode's format and name on this processor, which may differ from its usual ones.
  Format format(Opcode opcode) const;
  std::string_view mnemonic(Opcode opcode) const;

  /// In llvm-mc's syntax. The Y half of a VOPD pair starts with ` :: `.
  std::string print(const Instruction& instruction) const;
  static std::string print(Operand operand);

private:
  std::shared_ptr<const Subtarget> subtarget;
};

} // namespace swell::target
