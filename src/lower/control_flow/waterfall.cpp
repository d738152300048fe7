// Wraps an instruction that needs a scalar operand, and has a divergent one, in a loop. Each turn serves the lanes that
// agree with the first active one. It assumes legal IR and known divergence.

#include "ir/builder.h"
#include "ir/images.h"
#include "lower/control_flow/control_flow.h"

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

using Positions = llvm::SmallVector<unsigned, 2>;

/// The descriptor and the scalar offset of a buffer intrinsic.
Positions scalarOperandsOf(Intrinsic intrinsic) {
  if (const BufferAccess& access = info(intrinsic).buffer)
    return {access.resource(), access.scalarOffset()};
  return intrinsic == Intrinsic::s_buffer_load ? Positions{0} : Positions();
}

Positions findDivergentScalars(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  Positions positions;
  if (instruction.op == Op::Call)
    positions = {0};
  else if (isImageAccess(instruction))
    positions = {imageOperand::resource, imageOperand::sampler};
  else if (instruction.op == Op::Intrinsic)
    positions = scalarOperandsOf(instruction.intrinsic());
  auto isUniform = [&](unsigned index) { return !function[function.operand(value, index)].divergent; };
  positions.erase(std::ranges::remove_if(positions, isUniform).begin(), positions.end());
  return positions;
}

/// The first active lane's `value`. `matches` is narrowed to the lanes that hold the same.
Value readFirstLane(Builder& builder, Value value, Value& matches) {
  llvm::SmallVector<Value, 4> dwords;
  for (unsigned index = 0; index < builder.type(value).dwords(); ++index) {
    Value dword = builder.dword(value, index);
    bool isDivergent = builder.function[dword].divergent;
    dwords.push_back(isDivergent ? builder.intrinsic(Intrinsic::readfirstlane, i32, {dword}) : dword);
    matches = builder.bitAnd(builder.icmp(Predicate::Eq, dword, dwords.back()), matches);
  }
  return builder.bitcast(builder.type(value), builder.buildVector(dwords));
}

void wrapInLoop(Function& function, Value value) {
  Positions positions = findDivergentScalars(function, value);
  llvm::SmallVector<Value, 4> results;
  if (!function.type(value).isVoid())
    results.push_back(value);
  Value following = function.next(value);
  for (; function.op(following) == Op::Result; following = function.next(following))
    results.push_back(following);

  Builder builder(function, value);
  Block preheader = function[value].block;
  Block exit = function.splitBlock(following);
  Block header = function.addBlock();
  Block body = function.addBlock();
  Block latch = function.addBlock();

  builder.insertAtEnd(header);
  Value matches = builder.boolean(true);
  llvm::SmallVector<Value, 8> operands(function.operands(value).begin(), function.operands(value).end());
  for (unsigned index : positions)
    operands[index] = readFirstLane(builder, operands[index], matches);
  builder.condBr(matches, body, latch);

  builder.insertAtEnd(body);
  Instruction prototype = function[value];
  prototype.flags &= ~(flag::TailCall | flag::MustTailCall);
  Value repeated = builder.append(prototype, operands);
  for (Value result : results) {
    Type type = function.type(result);
    Value inner = result == value ? repeated : builder.append(function[result], {repeated});
    Value merged = builder.phi(latch, type, {builder.undef(type), inner});
    function[merged].divergent = true;
    function.replace(result, merged);
  }
  function.remove(value);
  builder.br(latch);

  builder.insertAtEnd(latch);
  builder.condBr(matches, exit, header);
  builder.insertAtEnd(preheader);
  builder.br(header);
}

} // namespace

opt::ChangedControlFlow addWaterfallLoops(Function& function) {
  // Last first, so that no instruction moves to a new block twice.
  std::vector<Value> found;
  for (Block block : function.blocks())
    for (Value value : function.reversedInstructions(block))
      if (!findDivergentScalars(function, value).empty())
        found.push_back(value);
  for (Value value : found)
    wrapInLoop(function, value);
  return !found.empty();
}

} // namespace swell::lower
