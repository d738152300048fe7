// Wraps an instruction that needs a scalar operand, and has a divergent one, in a loop. Each turn serves the lanes that
// agree with the first active one. It assumes legal IR and known divergence.

#include "ir/builder.h"
#include "ir/images.h"
#include "lower/control_flow/control_flow.h"

#include <llvm/ADT/STLExtras.h>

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
  if (instruction.op == Op::Call && !isChain(function.callSignatures[instruction.immediate].convention))
    positions = {0};
  else if (isImageAccess(instruction))
    positions = {imageOperand::resource, imageOperand::sampler};
  else if (instruction.op == Op::Intrinsic)
    positions = scalarOperandsOf(instruction.intrinsic());
  auto isUniform = [&](unsigned index) { return !function[function.operand(value, index)].divergent; };
  positions.erase(std::ranges::remove_if(positions, isUniform).begin(), positions.end());
  return positions;
}

/// The `value` of one lane, or else of the first active one. `matches` is narrowed to the lanes that hold the same.
Value readOneLane(Builder& builder, Value value, Value& matches, Value lane = {}) {
  llvm::SmallVector<Value, 8> own;
  llvm::SmallVector<Value, 8> chosen;
  for (unsigned index = 0; index < builder.type(value).dwords(); ++index) {
    const Value dword = own.emplace_back(builder.dword(value, index));
    chosen.push_back(!builder.function[dword].divergent ? dword
                     : lane                             ? builder.intrinsic(Intrinsic::readlane, i32, {dword, lane})
                                                        : builder.intrinsic(Intrinsic::readfirstlane, i32, {dword}));
  }
  // Only the dwords of a tuple lie in pairs without a copy.
  auto canPair = [&](size_t index) {
    return own[index] != chosen[index] && builder.function.op(own[index]) == Op::Extract;
  };
  for (size_t index = 0; index < own.size(); ++index) {
    Value left = own[index];
    Value right = chosen[index];
    if (index % 2 == 0 && index + 1 < own.size() && canPair(index) && canPair(index + 1)) {
      left = builder.pair(left, own[++index]);
      right = builder.pair(right, chosen[index]);
    }
    matches = builder.bitAnd(builder.icmp(Predicate::Eq, left, right), matches);
  }
  return builder.bitcast(builder.type(value), builder.buildVector(chosen));
}

Value firstLaneOf(Builder& builder, Value mask) {
  const Value low = builder.unary(Op::FirstBitLow, builder.low(mask));
  if (builder.type(mask) == i32)
    return low;
  return builder.binary(Op::UMin, low, builder.bitOr(builder.unary(Op::FirstBitLow, builder.high(mask)), 32));
}

/// A derivative reads the coordinates of a whole quad, so its lanes sample together, and each keeps the result of its
/// own turn.
void wrapInLoopOverQuads(Function& function, Value sample) {
  const Type type = function.type(sample);
  const Type mask = Type::integer(function.subtarget.waveSize);
  Builder builder(function, sample);
  const Block preheader = function[sample].block;
  const Block exit = function.splitBlock(function.next(sample));
  const Block header = function.addBlock();
  const Block body = function.addBlock();
  const Block latch = function.addBlock();
  auto phi = [&](Block block, Type of, Operands operands) {
    const Value made = builder.phi(block, of, operands);
    function[made].divergent = true;
    return made;
  };

  builder.insertAtEnd(preheader);
  const Value lanes = builder.intrinsic(Intrinsic::ballot, mask, {builder.boolean(true)});
  builder.br(header);
  const Value waiting = builder.phi(header, mask, {lanes});
  llvm::SmallVector<Value, 5> before;
  while (before.size() < type.dwords())
    before.push_back(phi(header, i32, {builder.undef(i32)}));
  builder.insertAtEnd(header);
  const Value lane = firstLaneOf(builder, waiting);
  Value matches = builder.boolean(true);
  llvm::SmallVector<Value, 16> operands(function.operands(sample).begin(), function.operands(sample).end());
  for (unsigned index : findDivergentScalars(function, sample))
    operands[index] = readOneLane(builder, operands[index], matches, lane);
  const Value served = builder.intrinsic(Intrinsic::ballot, mask, {matches});
  builder.condBr(builder.intrinsic(Intrinsic::wqm_vote, i1, {matches}), body, latch);
  function[function.terminator(header)].flags |= flag::SomeLaneTakes;

  builder.insertAtEnd(body);
  const Value repeated = builder.append(function[sample], operands);
  llvm::SmallVector<Value, 5> after;
  for (auto [index, old] : llvm::enumerate(before)) {
    after.push_back(phi(latch, i32, {old, builder.select(matches, builder.extract(repeated, index), old)}));
    function.addOperand(old, after.back());
  }
  builder.br(latch);

  builder.insertAtEnd(latch);
  const Value remaining = builder.bitAnd(waiting, builder.bitNot(served));
  function.addOperand(waiting, remaining);
  builder.condBr(builder.icmp(Predicate::Ne, remaining, 0), header, exit);
  builder.insertBefore(function[exit].first);
  function.replace(sample, builder.buildVector(after));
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
    operands[index] = readOneLane(builder, operands[index], matches);
  builder.condBr(matches, body, latch);
  function[function.terminator(header)].flags |= flag::SomeLaneTakes;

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
    function[value].is(Intrinsic::image_sample) && function.signature.convention == CallingConvention::PixelShader
        ? wrapInLoopOverQuads(function, value)
        : wrapInLoop(function, value);
  return !found.empty();
}

} // namespace swell::lower
