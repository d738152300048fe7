#pragma once

#include "mir/function.h"

#include <algorithm>
#include <array>

namespace swell::select {

/// An input that is not yet fitted to an instruction: registers or a constant of any size, with modifiers.
struct Source {
  mir::Operand operand;    ///< of a constant, only the kind and the size count
  uint64_t bits = 0;       ///< of a constant
  bool neg = false;        ///< applied after `abs`; of a packed source, to the low lane only
  bool abs = false;        ///< never of a packed source
  bool high = false;       ///< a 16-bit source, or the low lane of a packed one, is the register's high half
  bool negHigh = false;    ///< packed: the high lane is negated
  bool lowForHigh = false; ///< packed: the high lane is the register's low half
  bool widened = false;    ///< of a mixed-precision instruction: the source is an f16

  Source() = default;
  /// Registers, or a small or literal integer.
  Source(mir::Operand operand);
  /// `bits` is zero-extended from the type that the instruction reads.
  static Source constant(uint64_t bits, unsigned dwords = 1) {
    Source source;
    source.operand = mir::Operand::integer(0, dwords);
    source.bits = dwords == 1 ? uint32_t(bits) : bits;
    return source;
  }

  unsigned dwords() const { return operand.dwords; }
  bool isPresent() const { return operand.isPresent(); }
  bool isUndefined() const { return operand.isUndefined(); }
  bool isConstant() const { return operand.isConstant(); }
  bool isConstant(uint64_t value) const { return isConstant() && bits == value; }
  bool hasModifiers() const { return neg || abs || high || negHigh || lowForHigh; }
  /// Whether both read the same bits, whatever their modifiers.
  bool sameBitsAs(const Source& other) const { return operand.sameAs(other.operand) && bits == other.bits; }
};

/// An ALU instruction that a pattern wants, with its sources in assembly order.
struct Operation {
  target::Opcode opcode;
  std::array<Source, 4> sources;
  uint8_t count = 0;
  bool clamp = false;
  uint8_t omod = 0;
  uint16_t extra = 0; ///< see `target::Modifiers::extra`
  mir::FloatMode mode = mir::FloatMode::Function;

  Operation(target::Opcode opcode, llvm::ArrayRef<Source> inputs) : opcode(opcode), count(uint8_t(inputs.size())) {
    std::ranges::copy(inputs, sources.begin());
  }
};

/// How an operation's sources get into its instruction.
struct Fit {
  enum class Move : uint8_t { None, ToScalar, ToVector };

  /// With modifiers folded into constants. The operand of a constant that does not move is its encoding.
  std::array<Source, 4> sources;
  std::array<Move, 4> moves{};
  uint8_t looseSigns = 0;  ///< the sources whose `neg` and `abs` need an instruction of their own
  uint8_t looseHalves = 0; ///< the sources whose high half must first be shifted down
  bool possible = true;    ///< false if the opcode is missing, or lacks `clamp` or `omod`

  unsigned count(Move move) const { return unsigned(std::ranges::count(moves, move)); }
};

/// Works out the fewest moves that make `operation` one instruction. It changes nothing.
Fit planFit(const mir::Function& function, const Operation& operation);

/// Whether one instruction holds `operation` as it stands: its constants, its scalars and its modifiers.
bool fits(const mir::Function& function, const Operation& operation);

/// How many instructions must first move sources into place; 0 when the operation fits.
unsigned copiesToFit(const mir::Function& function, const Operation& operation);

} // namespace swell::select
