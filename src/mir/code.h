#pragma once

#include "mir/function.h"

namespace swell::mir {

/// What an instruction's literal or branch offset stands for, until the encoder knows it.
enum class Reference : uint8_t {
  None,
  Block,     ///< a branch to block `referent`
  SymbolLow, ///< `symbol@rel32@lo + addend`, with the symbol in `referent` and the addend in the literal
  SymbolHigh,
  GotLow, ///< `symbol@gotpcrel32@lo + addend`
  GotHigh,
  AbsoluteLow, ///< `symbol@abs32@lo + addend`
  AbsoluteHigh,
  BlockLow, ///< a half of the distance to block `referent` from the end of the last `s_getpc_b64`
  BlockHigh,
};

/// A physical instruction in its place in a function.
struct CodeInstruction : target::Instruction {
  uint32_t referent = 0;
  uint32_t location = 0; ///< the source location, as the ir numbers it; 0 is none
  Reference reference = Reference::None;
  bool optionalWait : 1 = false;  ///< a wait of the memory model, which may go if nothing is outstanding
  bool verbatim : 1 = false;      ///< from inline assembly: neither removed nor moved
  bool glued : 1 = false;         ///< nothing may come between it and the instruction before, as offsets rely on that
  bool accessesFrame : 1 = false; ///< a spill or a reload, at the offset in `referent`
  uint32_t debugValues = 0;       ///< an index into `Code::debugValues`, or 0
  const ir::Footprint* footprint = &ir::anyMemory;
};

/// Straight-line code. Branches stand only at the end; without `s_branch` there, it falls into the next block.
struct CodeBlock {
  std::vector<CodeInstruction> instructions;
  llvm::SmallVector<BlockId, 2> successors;
  uint32_t loopDepth = 0;
};

/// What a function itself uses, without its callees.
struct Resources {
  uint16_t sgprs = 0; ///< one more than the highest, without VCC and the other special registers
  uint16_t vgprs = 0;
  uint16_t agprs = 0;
  bool usesVcc = false;
  bool usesScratch = false; ///< in a kernel: the code starts with `Frame::scratchSetUp`
  uint32_t frameBytes = 0;  ///< for each lane
  uint32_t spilledSgprs = 0;
  uint32_t spilledVgprs = 0;
};

/// A function after allocation: real instructions, in layout order, on the wave's control-flow graph.
///
/// A call is `s_swappc_b64`, and a return or tail call `s_setpc_b64`. Until `finish` has run, encodings are not
/// chosen and there are no waits but the memory model's.
struct Code {
  const target::Subtarget* subtarget = nullptr;
  FunctionKind kind = FunctionKind::Kernel;
  target::CallingConvention convention = target::CallingConvention::Function;
  IndexMap<BlockId, CodeBlock> blocks;
  Resources resources;
  /// An aligned scalar pair that holds nothing between instructions, for long branches. Whoever uses it must raise
  /// `resources.sgprs` to cover it.
  target::OperandCode spareSgprs = target::code::none;
  /// Of `Function::variablePieces`. Those of entry 0 hold as the function begins.
  std::vector<llvm::SmallVector<DebugValue, 2>> debugValues{1};

  /// Whether other code of the wave has run before it, whose operations may be outstanding.
  bool followsOtherCode() const { return kind == FunctionKind::Callable || isChain(convention); }
};

} // namespace swell::mir
