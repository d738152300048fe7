// Says, for each instruction, where the caller's registers are. The frame's address is the stack pointer on entry.

#include "emit/debug/dwarf.h"
#include "emit/debug/locations.h"
#include "emit/debug/tracking.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SetVector.h>

namespace swell::emit {
namespace {

using namespace llvm::dwarf;
using target::OperandCode;
namespace code = target::code;
namespace abi = target::abi;

/// The registers that a caller may count on, as far as the code writes them.
std::vector<OperandCode> registersToFollow(const EncodedFunction& function) {
  const target::Subtarget& subtarget = function.source.subtarget;
  target::RegisterSet written;
  for (const mir::CodeBlock& block : function.code.blocks)
    for (const mir::CodeInstruction& instruction : block.instructions)
      for (target::Operand result : instruction.results)
        for (unsigned dword = 0; dword < result.dwords; ++dword)
          written.set(result.code + dword);
  written &= preservedRegisters(subtarget, function.machine.convention);
  written.set(abi::stackPointer).set(abi::returnAddress).set(abi::returnAddress + 1);
  written.set(code::exec).set(code::execHigh, !subtarget.isWave32());
  std::vector<OperandCode> registers;
  for (OperandCode holder = 0; holder < code::end; ++holder)
    if (written[holder])
      registers.push_back(holder);
  return registers;
}

class FrameDescriber {
public:
  FrameDescriber(const EncodedFunction& function, DwarfWriter& out)
      : function(function), subtarget(function.source.subtarget), out(out) {}

  void describeEntryPoint() {
    out.put({DW_CFA_def_cfa_expression});
    out.putBlock(Expression(subtarget, code::none).waveMemory(0).bytes);
    out.put({DW_CFA_undefined, dwarfProgramCounter});
  }

  void describeCallable() {
    const std::vector<Move> moves = track(function.code, {registersToFollow(function)});
    for (std::span<const Move> rest = moves; !rest.empty();) {
      const uint32_t position = rest[0].position;
      llvm::SmallSetVector<OperandCode, 8> changed;
      for (; !rest.empty() && rest[0].position == position; rest = rest.subspan(1)) {
        const OperandCode home = rest[0].label;
        places[home] = rest[0].place;
        changed.insert(home == abi::returnAddress + 1 || home == code::execHigh ? home - 1 : home);
      }
      advanceTo(function.offsets[position]);
      for (OperandCode home : changed)
        describeRegister(home);
    }
  }

private:
  void advanceTo(uint32_t offset) {
    constexpr uint32_t shortDistances = 64;
    const uint32_t distance = (offset - std::exchange(address, offset)) / 4;
    if (distance >= shortDistances) {
      out.put({DW_CFA_advance_loc4});
      out.putWord(distance);
    } else if (distance) {
      out.put({uint8_t(DW_CFA_advance_loc | distance)});
    }
  }

  void describeRegister(OperandCode home) {
    if (home == abi::stackPointer && places[home].kind == Place::Kind::Register) {
      out.put({DW_CFA_def_cfa_expression});
      out.putBlock(Expression(subtarget, places[home].number).waveMemory(0).bytes);
    }
    const bool isReturnAddress = home == abi::returnAddress;
    const unsigned dwords = isReturnAddress ? 2 : home == code::exec ? subtarget.laneMaskDwords() : 1;
    const std::span<const Place> parts(&places[home], dwords);
    const bool isAtHome = llvm::all_of(llvm::seq(dwords), [&](unsigned n) { return parts[n] == Place::of(home + n); });
    const unsigned column = isReturnAddress ? dwarfProgramCounter : *dwarfNumberOf(subtarget, home);
    if (isAtHome && !isReturnAddress) {
      // That is what the ABI says until a rule says otherwise.
      if (address) {
        out.put({DW_CFA_same_value});
        out.putUnsigned(column);
      }
      return;
    }
    const std::string expression = expressionFor(home, parts);
    out.put({uint8_t(expression.empty() ? DW_CFA_undefined : DW_CFA_expression)});
    out.putUnsigned(column);
    if (!expression.empty())
      out.putBlock(expression);
  }

  /// It is empty if a part is lost.
  std::string expressionFor(OperandCode home, std::span<const Place> parts) const {
    Expression expression(subtarget, function.frameBase());
    for (Place place : parts) {
      if (place.kind == Place::Kind::None || (!place.isInFrame() && !dwarfNumberOf(subtarget, place.number)))
        return {};
      if (place.kind == Place::Kind::Lane)
        expression.lane(place.number, place.lane);
      else if (place.kind == Place::Kind::WholeFrame)
        expression.waveMemory(place.number);
      else if (place.kind == Place::Kind::ActiveFrame)
        expression.wholeRegister(home).waveMemory(place.number).selectActiveLanes();
      else
        expression.wholeRegister(place.number);
      if (parts.size() > 1)
        expression.piece(4);
    }
    return std::move(expression.bytes);
  }

  const EncodedFunction& function;
  const target::Subtarget& subtarget;
  DwarfWriter& out;
  std::array<Place, code::end> places;
  uint32_t address = 0;
};

} // namespace

std::string describeCallFrame(const EncodedFunction& function) {
  Definition instructions;
  DwarfWriter out(instructions);
  FrameDescriber describer(function, out);
  if (function.code.kind == mir::FunctionKind::Callable)
    describer.describeCallable();
  else
    describer.describeEntryPoint();
  return instructions.bytes;
}

} // namespace swell::emit
