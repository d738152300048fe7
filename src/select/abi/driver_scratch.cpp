// PAL keeps the scratch resource in its global table. Mesa passes a pointer to the address, or patches it into the
// code.

#include "select/abi/driver_scratch.h"

#include "ir/module.h"
#include "target/abi/shaders.h"
#include "target/encoding/opcodes.h"

#include <llvm/ADT/StringRef.h>

namespace swell::select {
namespace {

using enum target::Opcode;
using target::Generation;
using target::Operand;
using target::abi::displaced;

/// Dword 3 of a resource that interleaves the dwords of a wave's lanes.
uint32_t scratchFormat(const target::Subtarget& subtarget) {
  constexpr uint32_t addsLaneNumber = 1 << 23, elementOfFourBytes = 1 << 19, anyDataFormat = 0xf000;
  constexpr uint32_t gfx10Format = 0x31016000; // 32-bit floats, and raw bounds
  const uint32_t common = addsLaneNumber | (subtarget.isWave32() ? 2 : 3) << 21;
  if (subtarget.generation >= Generation::Gfx10)
    return common | gfx10Format;
  return common | (subtarget.generation < Generation::Gfx9 ? elementOfFourBytes : 0) |
         (subtarget.generation < Generation::Gfx8 ? anyDataFormat : 0);
}

class SetUp {
public:
  SetUp(const ir::Function& function, mir::Frame& frame)
      : function(function), frame(frame), convention(function.signature.convention) {}

  void write() {
    const target::OperandCode waveOffset = function.abi.entry[target::ImplicitInput::ScratchWaveOffset];
    const unsigned inputs = std::max<unsigned>(function.abi.entry.initialSgprs, waveOffset + 1);
    for (unsigned first = 0; first < std::min(inputs, 4u); first += 2)
      add(s_mov_b64, at(displaced(first), 2), at(first, 2));
    function.module->os == target::OperatingSystem::Pal ? loadFromGlobalTable() : makeFromAddress();
    add(s_add_u32, at(0), at(0), at(displaced(waveOffset)));
    add(s_addc_u32, at(1), at(1), Operand::integer(0));
  }

private:
  static Operand at(unsigned code, unsigned dwords = 1) { return Operand::registers(code, dwords); }

  target::Instruction& add(target::Opcode opcode, Operand result, Operand first = {}, Operand second = {}) {
    return frame.scratchSetUp.emplace_back(
        target::Instruction{.opcode = opcode, .results = {result}, .sources = {first, second}});
  }

  void loadFromGlobalTable() {
    constexpr int32_t computeOffset = 16;
    constexpr uint32_t strideOfWave64 = 1 << 21;
    uint32_t high = UINT32_MAX;
    llvm::StringRef(function.attribute("amdgpu-git-ptr-high").value_or("")).getAsInteger(0, high);
    const unsigned low = target::abi::isMergedShader(function.subtarget, convention) ? 8 : 0;
    if (high == UINT32_MAX)
      add(s_getpc_b64, at(0, 2));
    else
      add(s_mov_b32, at(1), Operand::integer(int32_t(high)));
    if (high == UINT32_MAX || low != 0)
      add(s_mov_b32, at(0), at(displaced(low)));
    add(s_load_b128, at(0, 4), at(0, 2)).modifiers.immediate =
        convention == ir::CallingConvention::ComputeShader ? computeOffset : 0;
    if (function.subtarget.isWave32())
      add(s_and_b32, at(3), at(3), Operand::integer(int32_t(~strideOfWave64)));
  }

  void makeFromAddress() {
    if (!function.abi.hasImplicitBuffer) {
      frame.scratchSymbols = function.module->scratchSymbols;
      for (unsigned half = 0; half < 2; ++half)
        add(s_mov_b32, at(half), {target::code::literal, 1, 0});
    } else if (convention != ir::CallingConvention::ComputeShader) {
      add(s_load_b64, at(0, 2), at(displaced(0), 2));
    }
    add(s_mov_b32, at(2), Operand::integer(-1));
    add(s_mov_b32, at(3), Operand::integer(int32_t(scratchFormat(function.subtarget))));
  }

  const ir::Function& function;
  mir::Frame& frame;
  ir::CallingConvention convention;
};

} // namespace

void setUpDriverScratch(const ir::Function& function, mir::Frame& frame) {
  if (!function.subtarget.has(target::Feature::FlatScratchInstructions))
    SetUp(function, frame).write();
}

} // namespace swell::select
