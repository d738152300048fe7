// PAL keeps the scratch resource in its global table. Mesa passes a pointer to the address, or patches it into the
// code. A chain hands the resource on.

#include "select/abi/driver_scratch.h"

#include "ir/module.h"
#include "target/abi/shaders.h"
#include "target/encoding/opcodes.h"
#include "target/isa/immediates.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

namespace swell::select {
namespace {

using enum target::Opcode;
using target::Generation;
using target::Operand;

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
      : function(function), frame(frame), convention(function.signature.convention),
        waveOffset(function.abi.entry[target::ImplicitInput::ScratchWaveOffset]),
        inputs(std::max<unsigned>(function.abi.entry.initialSgprs, waveOffset + 1)),
        makesResource(!function.subtarget.has(target::Feature::FlatScratchInstructions)),
        base(makesResource ? target::abi::scratchResource : llvm::alignTo(inputs, 2)) {}

  void write() {
    for (unsigned first = 0; makesResource && first < std::min(inputs, 4u); first += 2)
      add(s_mov_b64, input(first, 2), at(first, 2));
    function.module->os == target::OperatingSystem::Pal ? loadFromGlobalTable() : makeFromAddress();
    add(s_add_u32, at(base), at(base), input(waveOffset));
    add(s_addc_u32, at(base + 1), at(base + 1), Operand::integer(0));
    if (!makesResource || function.abi.entry.inputs.has(target::ImplicitInput::FlatScratchInit))
      setFlatScratch();
  }

private:
  static Operand at(unsigned code, unsigned dwords = 1) { return Operand::registers(code, dwords); }

  Operand input(unsigned code, unsigned dwords = 1) const {
    return at(makesResource ? target::abi::displaced(code) : code, dwords);
  }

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
      add(s_getpc_b64, at(base, 2));
    else
      add(s_mov_b32, at(base + 1), Operand::integer(int32_t(high)));
    if (high == UINT32_MAX || low != base)
      add(s_mov_b32, at(base), input(low));
    add(makesResource ? s_load_b128 : s_load_b64, at(base, makesResource ? 4 : 2), at(base, 2)).modifiers.immediate =
        convention == ir::CallingConvention::ComputeShader ? computeOffset : 0;
    if (makesResource && function.subtarget.isWave32())
      add(s_and_b32, at(3), at(3), Operand::integer(int32_t(~strideOfWave64)));
  }

  void makeFromAddress() {
    if (!function.abi.hasImplicitBuffer) {
      frame.scratchSymbols = function.module->scratchSymbols;
      for (unsigned half = 0; half < 2; ++half)
        add(s_mov_b32, at(base + half), {target::code::literal, 1, 0});
    } else if (convention != ir::CallingConvention::ComputeShader) {
      add(s_load_b64, at(base, 2), input(0, 2));
    } else if (!makesResource) {
      add(s_mov_b64, at(base, 2), input(0, 2));
    }
    if (!makesResource)
      return;
    add(s_mov_b32, at(2), Operand::integer(-1));
    add(s_mov_b32, at(3), Operand::integer(int32_t(scratchFormat(function.subtarget))));
  }

  /// It takes the address alone, without the settings above it in a resource.
  void setFlatScratch() {
    using target::HardwareField;
    const Operand addressBits = Operand::integer(0xffff);
    if (function.subtarget.generation < Generation::Gfx10) {
      add(s_mov_b32, at(target::code::flatScratch), at(base));
      add(s_and_b32, at(target::code::flatScratch + 1), at(base + 1), addressBits);
      return;
    }
    const Operand high = at(target::code::vcc);
    add(s_and_b32, high, at(base + 1), addressBits);
    add(s_setreg_b32, {}, at(base)).modifiers.immediate = HardwareField{HardwareField::flatScratchLow}.pack();
    add(s_setreg_b32, {}, high).modifiers.immediate = HardwareField{HardwareField::flatScratchLow + 1}.pack();
  }

  const ir::Function& function;
  mir::Frame& frame;
  ir::CallingConvention convention;
  target::OperandCode waveOffset;
  unsigned inputs;
  bool makesResource;
  unsigned base; ///< the register in which the address is made
};

} // namespace

void setUpDriverScratch(const ir::Function& function, mir::Frame& frame) {
  const target::Subtarget& subtarget = function.subtarget;
  if (isChain(function.signature.convention) && !subtarget.has(target::Feature::FlatScratchInstructions))
    frame.scratchSetUp = target::abi::exchangeDisplaced();
  else if (!isChain(function.signature.convention) && !subtarget.has(target::Feature::ArchitectedFlatScratch))
    SetUp(function, frame).write();
}

} // namespace swell::select
