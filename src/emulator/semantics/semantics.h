#pragma once

#include "emulator/step.h"

#include <initializer_list>
#include <optional>
#include <vector>

namespace swell::emulator {

struct LaneCall;

/// Computes an ALU operation for a range of lanes.
using LaneKernel = void (*)(LaneCall& call);
/// Prepares a step when it is decoded. Gives its fast handler, which may use the host's SIMD, or null.
using Specialiser = Handler (*)(const Chip& chip, Step& step);
/// What an atomic leaves in memory.
using AtomicUpdate = uint64_t (*)(uint64_t old, uint64_t data, uint64_t secondData);

/// Where an operation departs from the mode register's denormal controls.
enum class Denormals : uint8_t {
  AsMode,
  Flushed,
  InputsKept,
  Selected, ///< minimum and maximum, which older processors do not flush
};

/// What an opcode does.
struct Semantics {
  Handler handler = nullptr;
  Specialiser specialise = nullptr;
  LaneKernel kernel = nullptr;
  LaneKernel rowKernel = nullptr; ///< for whole rows of lanes, on the host's SIMD
  Handler direct = nullptr;       ///< the row kernel as a handler, for operands without modifiers
  AtomicUpdate atomic = nullptr;
  Denormals denormals = Denormals::AsMode;
  target::Opcode element{}; ///< of a packed instruction, whose kernel runs once for each half
  uint8_t relations = 0;    ///< for which a compare holds

  bool isPacked() const { return element != target::Opcode::invalid; }
};

/// The semantics of all opcodes. Each topic adds its own.
class SemanticsTable {
public:
  struct Row {
    Row(target::Opcode opcode, Semantics semantics) : opcode(opcode), semantics(semantics) {}
    Row(target::Opcode opcode, Handler handler) : opcode(opcode), semantics{handler} {}

    target::Opcode opcode;
    Semantics semantics;
  };

  SemanticsTable();

  Semantics& operator[](target::Opcode opcode) { return entries[size_t(opcode)]; }
  const Semantics& operator[](target::Opcode opcode) const { return entries[size_t(opcode)]; }
  void add(std::initializer_list<Row> rows);
  /// Gives each first opcode the semantics of the second.
  void addAliases(std::initializer_list<std::pair<target::Opcode, target::Opcode>> aliases);
  /// Likewise, for each half of the first's operands.
  void addPacked(std::initializer_list<std::pair<target::Opcode, target::Opcode>> aliases);

  /// For the families that the instruction table describes well enough.
  template <typename Visit>
  void forEachOpcode(Visit visit) {
    for (size_t number = 1; number < entries.size(); ++number)
      visit(target::Opcode(number), entries[number]);
  }

private:
  std::vector<Semantics> entries;
};

void addScalarSemantics(SemanticsTable& table);
void addControlSemantics(SemanticsTable& table);
void addIntegerSemantics(SemanticsTable& table);
void addFloatSemantics(SemanticsTable& table);
void addApproximateSemantics(SemanticsTable& table);
void addConversionSemantics(SemanticsTable& table);
void addSmallFloatSemantics(SemanticsTable& table);
void addCompareSemantics(SemanticsTable& table);
void addCrossLaneSemantics(SemanticsTable& table);
void addMatrixSemantics(SemanticsTable& table);
void addMemorySemantics(SemanticsTable& table);
void addAtomicSemantics(SemanticsTable& table);
void addFormattedSemantics(SemanticsTable& table);
void addStageSemantics(SemanticsTable& table);

/// By the parts of a mnemonic, such as `min` and `i32`. Null if there is none.
AtomicUpdate findAtomic(std::string_view name, std::string_view type);

/// Its handler is null where the emulator does not model the opcode.
const Semantics& semanticsOf(target::Opcode opcode);

/// The handler of instructions that only the rules look at.
void doNothing(Wave& wave, const Step& step);
/// Runs a lane kernel with the operands, modifiers and masks of its instruction, scalar or vector.
void executeAlu(Wave& wave, const Step& step);
/// Runs a VOPD pair, whose halves both read before either writes.
void executePair(Wave& wave, const Step& step);
/// `executeAlu` with the row kernel.
void executeAluByRows(Wave& wave, const Step& step);

/// Likewise, and faster, for whole registers and constants with no modifiers but signs.
void executePlain(Wave& wave, const Step& step);

Handler specialiseAlu(const Chip& chip, Step& step);
/// Two plain instructions that do what a packed f32 one does, in an order in which they can run.
std::optional<std::array<target::Instruction, 2>> splitPacked(const Step& step);
/// The fast handler of a step that has `halves`.
void executeHalves(Wave& wave, const Step& step);
Handler specialiseTransfer(const Chip& chip, Step& step);

} // namespace swell::emulator
