// Where each value of the IR is, the layout of the frame, and the emission of an operation with the moves that make it
// fit. It also keeps track of which condition SCC holds.

#include "select/context.h"

#include "ir/intrinsics.h"
#include "select/abi/abi.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"

#include <llvm/Support/MathExtras.h>

namespace swell::select {

using mir::Bank;
using mir::Operand;
using mir::Pseudo;
using target::Flag;

Context::Context(const ir::Function& function, mir::Function& machine)
    : function(function), machine(machine), subtarget(machine.subtarget), knownBits(function),
      dominators(dominatorsOf(function)), uses(function.valueCount()), firstUsers(function.valueCount()),
      places(function.valueCount()) {
  for (ir::Block block : function.blocks()) {
    for (ir::Value value : function.instructions(block)) {
      const ir::Op op = function.op(value);
      for (ir::Value operand : function.operands(value)) {
        ++uses[operand];
        if (!firstUsers[operand] && op != ir::Op::Phi)
          firstUsers[operand] = value;
      }
      machine.frame.hasCalls |= op == ir::Op::Call && !isTailCall(function, value);
      machine.frame.hasDynamicObjects |= op == ir::Op::DynamicAlloca || op == ir::Op::StackRestore;
    }
  }
  machine.values.reserve(function.valueCount() * 2);
  layOutFrame();
}

void Context::layOutFrame() {
  // Far above what any processor can give a lane, and low enough for the offsets of a whole wave to fit in a word.
  constexpr uint64_t maxFrameBytes = 1 << 24;
  uint64_t end = function.abi.incomingArgumentBytes;
  for (const ir::StackSlot& slot : function.stackSlots) {
    if (slot.bytes) {
      end = llvm::alignTo(end, slot.alignment);
      machine.frame.alignment = std::max(machine.frame.alignment, slot.alignment);
    }
    slotOffsets.push_back(uint32_t(end));
    end += slot.bytes;
    if (end > maxFrameBytes)
      fail("the stack frame needs more than ", maxFrameBytes, " bytes");
  }
  machine.frame.objectBytes = uint32_t(llvm::alignTo(end, 4));
}

void Context::enterBlock(ir::Block block) {
  currentBlock = block;
  conditionInScc = {};
  while (!latches.empty() && latches.back() < block.index)
    latches.pop_back();
  for (ir::Block predecessor : function[block].predecessors)
    if (predecessor >= block)
      latches.push_back(predecessor.index);
}

Context::Checkpoint Context::isolate() {
  Checkpoint checkpoint;
  checkpoint.copies.swap(copies);
  checkpoint.scalarCompares.swap(scalarCompares);
  return checkpoint;
}

void Context::restore(Checkpoint checkpoint) {
  copies = std::move(checkpoint.copies);
  scalarCompares = std::move(checkpoint.scalarCompares);
  conditionInScc = {};
}

Source Context::source(ir::Value value) const {
  const Operand& place = places[value];
  if (place.isConstant())
    return Source::constant(constants[place.payload], place.dwords);
  if (place.isPresent())
    return place;
  const ir::Instruction& instruction = function[value];
  const bool isMask = instruction.type == ir::i1;
  const unsigned dwords = isMask ? subtarget.laneMaskDwords() : instruction.type.dwords();
  if (instruction.op == ir::Op::Constant)
    return Source::constant(isMask ? -instruction.immediate : instruction.immediate, dwords);
  if (instruction.op != ir::Op::Undef)
    internalError("the value of '", name(instruction.op), "' is used before it is selected");
  return Operand::undefined(dwords);
}

uint64_t Context::immediate(ir::Value user, unsigned index) const {
  const ir::Value operand = function.operand(user, index);
  if (!function.isConstant(operand) && function.op(operand) != ir::Op::Undef)
    fail("operand ", index, " of llvm.", name(function[user].intrinsic()), " must be a constant");
  return function.constantBits(operand).value_or(0);
}

void Context::define(ir::Value value, const Source& source) {
  places[value] = source.operand;
  if (source.isConstant()) {
    places[value].payload = uint32_t(constants.size());
    constants.push_back(source.bits);
  } else if (source.operand.isValue()) {
    places[value] = Operand::of(source.operand.value(), source.dwords(), source.operand.offset);
  }
}

void Context::defineResult(ir::Value producer, unsigned index, const Source& source) {
  // Lowering may have put the uses of one result ahead of the next, so count uses rather than neighbours.
  unsigned remaining = uses[producer];
  for (ir::Value next = function.next(producer); next && remaining; next = function.next(next)) {
    if (function.op(next) != ir::Op::Result || function.operand(next, 0) != producer)
      continue;
    --remaining;
    if (function[next].immediate == index)
      define(next, source);
  }
}

bool Context::suitsScalarUnit(ir::Value value) const {
  return !function[value].divergent && std::ranges::all_of(function.operands(value), [&](ir::Value operand) {
    return machine.bankOf(places[operand]) == Bank::Scalar;
  });
}

void Context::insert(mir::Instruction* instruction, uint32_t block) {
  instruction->location = location;
  auto& instructions = machine.blocks[mir::BlockId(block)].instructions;
  const bool terminated = !instructions.empty() && instructions.back()->isTerminator();
  instructions.push_back(instruction);
  if (terminated)
    std::swap(instructions.back(), instructions.end()[-2]);
  if (definitions.size() < machine.values.size())
    definitions.resize(machine.values.size() + 256);
  for (const Operand& result : instruction->results())
    if (result.isValue())
      definitions[result.value()] = {instruction, block};
}

mir::Instruction& Context::append(mir::Instruction* instruction) {
  const bool changesScc = instruction->isReal() ? target::info(instruction->opcode).has(Flag::WritesScc)
                                                : !instruction->is(Pseudo::Copy) && !instruction->is(Pseudo::Join);
  if (changesScc)
    conditionInScc = {};
  insert(instruction, currentBlock.index);
  return *instruction;
}

mir::Instruction& Context::append(Opcode opcode, llvm::ArrayRef<Operand> results, llvm::ArrayRef<Operand> sources) {
  return append(machine.create(opcode, results, sources));
}

mir::Instruction& Context::append(Pseudo pseudo, llvm::ArrayRef<Operand> results, llvm::ArrayRef<Operand> sources) {
  return append(machine.create(pseudo, results, sources));
}

mir::Instruction& Context::appendWithImplicit(Opcode opcode, llvm::ArrayRef<Operand> results,
                                              llvm::ArrayRef<Operand> sources) {
  mir::Instruction& instruction = append(opcode, results, sources);
  instruction.implicitSources = 1;
  return instruction;
}

mir::Instruction& Context::appendOrdered(Opcode opcode, int32_t immediate) {
  mir::Instruction& instruction = append(opcode);
  instruction.modifiers.immediate = immediate;
  instruction.ordered = true;
  return instruction;
}

mir::Instruction* Context::definition(const Operand& operand) const {
  return operand.isValue() && operand.payload < definitions.size() ? definitions[operand.value()].instruction : nullptr;
}

void Context::unsupported(ir::Value value) const {
  const ir::Instruction& instruction = function[value];
  if (instruction.op == ir::Op::Intrinsic)
    fail("llvm.", name(instruction.intrinsic()), " is not supported on ", subtarget.processor->name);
  fail("'", name(instruction.op), "' of type ", instruction.type, " is not supported on ", subtarget.processor->name);
}

/// Does with instructions of their own what a source's modifiers would do.
Source Context::applyModifiers(Source source, const target::OperandInfo& slot, bool half, bool signs) {
  const bool scalar = isScalar(source);
  if (half) {
    const Source sixteen = Source::constant(16);
    source.operand = scalar ? emit(Opcode::s_lshr_b32, {source.operand, sixteen})
                            : emit(Opcode::v_lshrrev_b32, {sixteen, source.operand});
    source.high = false;
  }
  if (!signs)
    return source;
  if (slot.isPacked())
    internalError("a packed source has modifiers that its instruction lacks");
  const uint32_t sign = slot.is16Bit() && !source.high ? 0x8000 : 0x80000000;
  const Opcode opcode = !source.abs  ? (scalar ? Opcode::s_xor_b32 : Opcode::v_xor_b32)
                        : source.neg ? (scalar ? Opcode::s_or_b32 : Opcode::v_or_b32)
                                     : (scalar ? Opcode::s_and_b32 : Opcode::v_and_b32);
  const Source top = emit(opcode, {Source::constant(source.neg ? sign : ~sign), part(source, source.dwords() - 1)});
  source.operand = source.dwords() == 1 ? top.operand : join({part(source, 0), top}).operand;
  source.neg = source.abs = false;
  return source;
}

mir::Instruction& Context::emitInstruction(const Operation& operation) {
  const target::OpcodeInfo& info = target::info(operation.opcode);
  const Fit fit = planFit(machine, operation);
  if (!fit.possible) {
    fail(subtarget.processor->name, " has no instruction ", nameOf(operation.opcode),
         operation.clamp || operation.omod ? " with output modifiers" : "");
  }

  target::Modifiers modifiers{.omod = operation.omod, .clamp = operation.clamp, .extra = operation.extra};
  std::array<Operand, 4> sources;
  for (unsigned i = 0; i < operation.count; ++i) {
    Source source = fit.sources[i];
    if ((fit.looseHalves | fit.looseSigns) >> i & 1)
      source = applyModifiers(source, info.sources[i], fit.looseHalves >> i & 1, fit.looseSigns >> i & 1);
    if (fit.moves[i] == Fit::Move::None)
      sources[i] = source.operand;
    else if (i == 2 && info.has(Flag::Accumulates))
      sources[i] = forOverwriting(Bank::Vector, source);
    else
      sources[i] = inBank(fit.moves[i] == Fit::Move::ToScalar ? Bank::Scalar : Bank::Vector, source);
    modifiers.neg |= source.neg << i;
    modifiers.abs |= (source.abs || source.negHigh) << i;
    modifiers.opSel |= source.high << i;
    if (info.format == target::Format::Vop3p)
      modifiers.opSelHi |= (info.has(Flag::Mix) ? source.widened : !source.lowForHigh) << i;
  }
  if (operation.opcode == Opcode::v_div_fmas_f32 || operation.opcode == Opcode::v_div_fmas_f64)
    sources[3] = sources[3].fixedTo(target::code::vcc);

  std::array<Operand, 2> results;
  for (unsigned i = 0; i < info.resultCount; ++i) {
    const bool scalar = !info.has(Flag::Valu) || info.results[i].kind == target::OperandKind::Scalar;
    const bool isMask = info.results[i].type == target::OperandType::Mask;
    results[i] =
        isMask ? machine.newLaneMask() : machine.newValue(scalar ? Bank::Scalar : Bank::Vector, info.results[i].dwords);
  }
  const bool wideMultiply = operation.opcode == Opcode::v_mad_u64_u32 || operation.opcode == Opcode::v_mad_i64_i32;
  if (info.has(Flag::Accumulates))
    results[0] = results[0].tiedTo(2);
  else if (info.has(Flag::EarlyClobber) || (wideMultiply && has(Feature::MadIntraFwdBug)))
    results[0] = results[0].early();

  mir::Instruction& instruction =
      append(operation.opcode, {results.data(), info.resultCount}, {sources.data(), operation.count});
  instruction.modifiers = modifiers;
  instruction.mode = operation.mode;
  return instruction;
}

Operand Context::emit(const Operation& operation) {
  const mir::Instruction& instruction = emitInstruction(operation);
  return instruction.resultCount ? machine.whole(instruction.result().value()) : Operand();
}

void Context::defineFromScc(ir::Value condition) {
  const mir::Instruction* last = machine.blocks[currentBlock].instructions.back();
  if (last->isReal() && last->resultCount == 0 && !target::info(last->opcode).has(Flag::SideEffects))
    scalarCompares[condition.index] = last;
  const Operand mask = machine.newLaneMask();
  append(forWave(Opcode::s_cselect_b32, Opcode::s_cselect_b64), {mask},
         {Operand::integer(-1, mask.dwords), Operand::integer(0, mask.dwords)});
  define(condition, mask);
  conditionInScc = condition;
}

void Context::moveToScc(ir::Value condition) {
  if (conditionInScc == condition)
    return;
  if (const mir::Instruction* compare = scalarCompares.lookup(condition.index))
    append(machine.create(*compare, {}, {compare->sources().data(), compare->sourceCount}));
  else
    emit(forWave(Opcode::s_and_b32, Opcode::s_and_b64), {source(condition), machine.exec()});
  conditionInScc = condition;
}

} // namespace swell::select
