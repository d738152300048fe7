// Switches f32 denormals on around the instructions that need them, and off again before any that need the function's
// own mode. It runs after scheduling, which keeps equal needs together. Every block starts and ends in the function's
// mode.

#include "schedule/schedule.h"

#include "mir/effects.h"
#include "target/encoding/opcodes.h"
#include "target/isa/immediates.h"

#include <algorithm>

namespace swell::schedule {

using namespace mir;
using target::Opcode;

namespace {

constexpr target::HardwareField f32DenormalField{target::HardwareField::mode, 4, 2};

class ModeSwitcher {
public:
  explicit ModeSwitcher(Function& function) : function(function) {
    // Where the code sets the mode itself, nothing is known of it.
    for (const Block& block : function.blocks)
      for (const Instruction* instruction : block.instructions)
        setByCode |= instruction->isReal() && target::info(instruction->opcode).has(target::Flag::WritesMode);
  }

  void run() {
    if (function.f32Denormals == Denormals::Kept && !setByCode)
      return;
    auto needsSwitch = [](const Instruction* instruction) { return instruction->mode == FloatMode::F32Denormals; };
    for (Block& block : function.blocks) {
      if (std::ranges::none_of(block.instructions, needsSwitch))
        continue;
      bool switched = false;
      for (Instruction* instruction : block.instructions) {
        FloatMode need = modeNeededBy(*instruction);
        if (need != FloatMode::Any && switched != (need == FloatMode::F32Denormals)) {
          switched = !switched;
          switched ? switchOn() : switchOff();
        }
        rebuilt.push_back(instruction);
      }
      block.instructions = std::exchange(rebuilt, {});
    }
  }

private:
  bool isDynamic() const { return setByCode || function.f32Denormals == Denormals::Dynamic; }

  void emit(Opcode opcode, llvm::ArrayRef<Operand> results, llvm::ArrayRef<Operand> sources, unsigned immediate) {
    rebuilt.push_back(function.create(opcode, results, sources));
    rebuilt.back()->modifiers.immediate = immediate;
  }

  void set(Denormals f32) {
    // `s_denorm_mode` writes the field of the other types too.
    if (target::hasOpcode(function.subtarget, Opcode::s_denorm_mode) && !setByCode &&
        function.f16F64Denormals != Denormals::Dynamic)
      return emit(Opcode::s_denorm_mode, {}, {}, unsigned(f32) | unsigned(function.f16F64Denormals) << 2);
    emit(Opcode::s_setreg_imm32_b32, {}, Operand::literal(uint32_t(f32)), f32DenormalField.pack());
  }

  void switchOn() {
    if (isDynamic()) {
      saved = function.newValue(Bank::Scalar);
      emit(Opcode::s_getreg_b32, saved, {}, f32DenormalField.pack());
    }
    set(Denormals::Kept);
  }

  void switchOff() {
    if (isDynamic())
      emit(Opcode::s_setreg_b32, {}, saved, f32DenormalField.pack());
    else
      set(function.f32Denormals);
  }

  Function& function;
  bool setByCode = false;
  Operand saved;
  std::vector<Instruction*> rebuilt;
};

} // namespace

void insertModeSwitches(Function& function) {
  ModeSwitcher(function).run();
}

} // namespace swell::schedule
