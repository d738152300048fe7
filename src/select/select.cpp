// Walks a function, hands each instruction to the patterns of its topic, and does phis and branches itself. It assumes
// legal IR with known divergence and closed loops. Patterns fold operands by reading through them, and leave what is
// then unused for the sweep.

#include "select/select.h"

#include "ir/images.h"
#include "select/abi/abi.h"
#include "select/float/float.h"
#include "select/float/operations.h"
#include "select/graphics/graphics.h"
#include "select/integer/integers.h"
#include "select/intrinsics.h"
#include "select/memory/global_data_share.h"
#include "select/memory/memory.h"
#include "select/variables.h"
#include "select/wave/whole_wave.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using ir::Op;
using mir::Bank;
using mir::Operand;
using mir::Pseudo;

bool isFloatOperation(Op op) {
  return (op >= Op::FpExt && op <= Op::UiToFp) || (op >= Op::FAdd && op < Op::Load);
}

class Selector {
public:
  Selector(const ir::Function& function, mir::Function& machine)
      : function(function), machine(machine), context(function, machine), abi(context), memory(context),
        lanes(context, abi), wholeWave(context, [this](ir::Value value) { select(value); }) {}

  void run() {
    machine.blocks.resize(function.blockCount());
    for (ir::Block block : function.blocks()) {
      mir::Block& target = machine.blocks[block];
      target.predecessors = function[block].predecessors;
      target.successors = function[block].successors;
      target.divergentLoop = function[block].divergentLoop;

      context.enterBlock(block);
      phisOverfillScalars = uniformPhiDwords(block) > machine.limits.sgprs;
      if (block == function.entry()) {
        abi.enter();
        lanes.enter();
      }
      for (ir::Value value : function.instructions(block)) {
        context.setLocation(function[value].location);
        lanes.prepareFor(value);
        wholeWave.prepareFor(value);
        const size_t first = target.instructions.size();
        select(value);
        if (function[value].has(ir::flag::KeepsDenormals))
          for (mir::Instruction* instruction : llvm::drop_begin(target.instructions, first))
            instruction->mode = mir::FloatMode::F32Denormals;
      }
    }
    for (const auto& [value, instruction] : phis)
      fillPhi(value, *instruction);
    wholeWave.finish();
    placeVariables(context);
  }

private:
  void select(ir::Value value) {
    const ir::Instruction& instruction = function[value];
    switch (instruction.op) {
    case Op::Phi:
      return startPhi(value);
    case Op::Result:
      return;
    case Op::Bitcast:
      return context.define(value, context.source(value, 0));
    case Op::Freeze:
      return selectFreeze(value);
    case Op::StackAddress:
      return context.define(value, emitStackAddress(context, value));
    case Op::Select:
      if (!selectFloatChoice(context, value))
        selectChoice(context, value);
      return;
    case Op::And:
    case Op::Or:
    case Op::Xor:
      return instruction.type == ir::i1 ? selectConditionLogic(context, value) : selectLogic(context, value);
    case Op::ICmp:
      return selectCompare(context, value);
    case Op::Trunc:
    case Op::ZExt:
    case Op::SExt:
    case Op::AnyExt:
      return selectResize(context, value);
    case Op::BuildVector:
      if (!selectFloatPair(context, value))
        selectBuildVector(context, value);
      return;
    case Op::BytePermute:
      if (!selectFloatPair(context, value))
        selectArithmetic(context, value);
      return;
    case Op::Extract:
      return selectExtract(context, value);
    case Op::Load:
      return memory.selectLoad(value);
    case Op::Store:
      return memory.selectStore(value);
    case Op::AtomicRmw:
    case Op::AtomicCmpXchg:
      return memory.selectAtomic(value);
    case Op::Fence:
      return memory.selectFence(value);
    case Op::Intrinsic:
      return selectIntrinsic(value);
    case Op::Br:
      context.append(Pseudo::Jump);
      return;
    case Op::CondBr:
      return selectBranch(value);
    default:
      if (isFloatOperation(instruction.op))
        return selectFloat(context, value);
      if (instruction.op >= Op::Add && instruction.op <= Op::ByteSwap)
        return selectArithmetic(context, value);
      if (!wholeWave.select(value) && !abi.select(value))
        context.unsupported(value);
    }
  }

  void selectIntrinsic(ir::Value value) {
    if (isImageAccess(function[value]))
      return memory.selectImage(value);
    if (!selectFloatIntrinsic(context, value) && !abi.select(value) && !selectCrossLaneIntrinsic(context, value) &&
        !memory.selectBufferIntrinsic(value) && !selectWaveIntrinsic(context, value) &&
        !memory.selectIntrinsic(value) && !selectGlobalDataIntrinsic(context, value) && !wholeWave.select(value) &&
        !lanes.select(value) && !selectInterpolation(context, value) && !selectOutputIntrinsic(context, value) &&
        !selectRayStack(context, value) && !selectAluIntrinsic(context, value))
      context.unsupported(value);
  }

  void selectFreeze(ir::Value value) {
    const Source source = context.source(value, 0);
    llvm::SmallVector<Source, 4> dwords;
    for (unsigned i = 0; i < source.dwords(); ++i)
      dwords.push_back(context.part(source, i));
    if (std::ranges::none_of(dwords, &Source::isUndefined))
      return context.define(value, source);
    std::ranges::replace_if(dwords, &Source::isUndefined, Source::constant(0));
    context.define(value, context.join(dwords));
  }

  void selectBranch(ir::Value branch) {
    ir::Value condition = function.operand(branch, 0);
    const bool divergent = function[condition].divergent;
    if (const ir::Value operand = negatedOperand(function, condition); operand && !divergent) {
      auto& successors = machine.blocks[context.block()].successors;
      std::swap(successors[0], successors[1]);
      condition = operand;
    }
    if (divergent) {
      context.append(Pseudo::BranchOnLanes, {}, {context.inScalar(context.source(condition))}).auxiliary =
          function[branch].has(ir::flag::SomeLaneTakes);
      return;
    }
    context.moveToScc(condition);
    context.append(Pseudo::BranchOnScc);
  }

  /// Guesses, from a few of the instructions behind it, whether a uniform value of a loop will be in vector registers.
  /// A wrong guess only costs a copy.
  bool looksVector(ir::Value root) const {
    llvm::SmallVector<ir::Value, 16> reached{root};
    constexpr size_t mostVisited = 24; // every phi of a loop asks, so the walk must not grow with the loop
    for (size_t i = 0; i < reached.size() && i < mostVisited; ++i) {
      const ir::Instruction& instruction = function[reached[i]];
      if (!instruction.block || instruction.type == ir::i1)
        continue;
      if (instruction.block < context.block()) {
        if (!instruction.type.isVoid() && !context.isScalar(context.source(reached[i])))
          return true;
      } else if (instruction.op == Op::Load) {
        const ir::MemoryAccess& access = instruction.memory;
        if (access.space != ir::AddressSpace::Constant && !access.has(ir::access::Invariant | ir::access::Unclobbered))
          return true;
      } else if (isFloatOperation(instruction.op) &&
                 (!context.has(Feature::ScalarFloat) || instruction.type == ir::f64)) {
        return true;
      } else if (instruction.op == Op::FunnelShr || instruction.op == Op::BytePermute) {
        return true;
      } else if (instruction.isPure() || (instruction.op == Op::Phi && instruction.block != context.block())) {
        llvm::append_range(reached, function.operands(reached[i]).first(std::min(instruction.operandCount(), 4u)));
      }
    }
    return false;
  }

  /// Whether `phi` carries the result of a matrix instruction that can only write accumulation registers.
  bool accumulates(ir::Value phi) const {
    return matrixResultBank(context) == Bank::Accumulator &&
           std::ranges::any_of(function.operands(phi), [&](ir::Value operand) {
             return function.op(operand) == Op::Intrinsic &&
                    info(info(function[operand].intrinsic()).opcode).has(target::Flag::Matrix);
           });
  }

  unsigned uniformPhiDwords(ir::Block block) const {
    unsigned dwords = 0;
    for (ir::Value phi = function[block].first; function.op(phi) == Op::Phi; phi = function.next(phi))
      dwords += function[phi].divergent ? 0 : function.type(phi).dwords();
    return dwords;
  }

  Bank bankOfPhi(ir::Value phi) const {
    if (function.type(phi) == ir::i1)
      return Bank::Scalar;
    if (accumulates(phi))
      return Bank::Accumulator;
    bool vector = function[phi].divergent || phisOverfillScalars;
    const auto& predecessors = function[context.block()].predecessors;
    for (unsigned i = 0; i < predecessors.size() && !vector; ++i) {
      vector = predecessors[i] < context.block() ? !context.isScalar(context.source(phi, i))
                                                 : looksVector(function.operand(phi, i));
    }
    return vector ? Bank::Vector : Bank::Scalar;
  }

  void startPhi(ir::Value phi) {
    const ir::Instruction& instruction = function[phi];
    const bool isMask = instruction.type == ir::i1;
    const Operand result = isMask ? machine.newLaneMask() : machine.newValue(bankOfPhi(phi), instruction.type.dwords());
    const llvm::SmallVector<Operand, 4> sources(instruction.operandCount());
    mir::Instruction& selected = context.append(Pseudo::Phi, {result}, sources);
    selected.mergesLanes = isMask && instruction.divergent;
    context.define(phi, result);
    phis.emplace_back(phi, &selected);
  }

  void fillPhi(ir::Value phi, mir::Instruction& selected) {
    const Bank bank = machine.bankOf(selected.result());
    const auto& predecessors = function[function[phi].block].predecessors;
    context.setLocation(0);
    for (unsigned i = 0; i < predecessors.size(); ++i) {
      const Source source = context.source(phi, i);
      const bool direct = source.isConstant() ? source.dwords() == 1 || int64_t(source.bits) == int32_t(source.bits)
                                              : source.isUndefined() || (source.operand.isValue() &&
                                                                         machine.bankOf(source.operand) == bank);
      selected.source(i) = direct ? context.copyable(source) : context.copyAtEnd(predecessors[i], bank, source);
    }
  }

  const ir::Function& function;
  mir::Function& machine;
  Context context;
  Abi abi;
  Memory memory;
  ShaderLanes lanes;
  WholeWave wholeWave;
  bool phisOverfillScalars = false; ///< those of the current block; as scalars they would be spilled
  std::vector<std::pair<ir::Value, mir::Instruction*>> phis;
};

} // namespace

void selectInstructions(const ir::Function& function, mir::Function& machine) {
  Selector(function, machine).run();
}

} // namespace swell::select
