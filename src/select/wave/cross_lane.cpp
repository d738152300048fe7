// Intrinsics that move data between lanes.

#include "ir/intrinsics.h"
#include "select/float/operations.h"
#include "select/integer/integers.h"
#include "select/intrinsics.h"
#include "select/memory/addressing.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Bank;
using mir::Operand;

class CrossLane {
public:
  CrossLane(Context& context, ir::Value value) : context(context), function(context.function), value(value) {}

  bool select() {
    switch (function[value].intrinsic()) {
    case Intrinsic::ballot:
      return defineMask(ballot());
    case Intrinsic::icmp:
      return defineMask(compare());
    case Intrinsic::fcmp:
      return defineMask(compareFloats());
    case Intrinsic::inverse_ballot:
      return define(context.inScalar(context.part(operand(0), 0, context.subtarget.laneMaskDwords())));
    case Intrinsic::mbcnt_lo:
      return define(context.emit(v_mbcnt_lo_u32_b32, {operand(0), operand(1)}));
    case Intrinsic::mbcnt_hi:
      return define(context.subtarget.isWave32() ? operand(1)
                                                 : context.emit(v_mbcnt_hi_u32_b32, {operand(0), operand(1)}));
    case Intrinsic::readfirstlane:
      return define(context.isScalar(operand(0)) && !isMask() ? operand(0) : readLane({}));
    case Intrinsic::readlane:
      return define(readLane(operand(1)));
    case Intrinsic::writelane:
      return forEachDword([&](unsigned i) { return writeLane(i); });
    case Intrinsic::update_dpp:
      return forEachDword([&](unsigned i) { return moveWithDpp(dword(0, i), i, 1); });
    case Intrinsic::mov_dpp:
      return forEachDword([&](unsigned i) { return moveWithDpp(dword(0, i), i, 0); });
    case Intrinsic::mov_dpp8:
      return forEachDword([&](unsigned i) { return moveWithDpp8(i); });
    case Intrinsic::permlane16:
      return forEachDword([&](unsigned i) { return permuteRow(v_permlane16_b32, i); });
    case Intrinsic::permlanex16:
      return forEachDword([&](unsigned i) { return permuteRow(v_permlanex16_b32, i); });
    case Intrinsic::permlane16_var:
      return define(permuteRow(v_permlane16_var_b32, 0));
    case Intrinsic::permlanex16_var:
      return define(permuteRow(v_permlanex16_var_b32, 0));
    case Intrinsic::permlane64:
      context.require(v_permlane64_b32, value);
      return forEachDword([&](unsigned i) -> Source {
        return context.subtarget.isWave32() ? dword(0, i) : context.emit(v_permlane64_b32, {dword(0, i)});
      });
    case Intrinsic::permlane16_swap:
      return swapLanes(v_permlane16_swap_b32);
    case Intrinsic::permlane32_swap:
      return swapLanes(v_permlane32_swap_b32);
    case Intrinsic::ds_bpermute:
      return define(permuteThroughLds(ds_bpermute_b32));
    case Intrinsic::ds_bpermute_fi_b32:
      return define(permuteThroughLds(ds_bpermute_fi_b32));
    case Intrinsic::ds_permute:
      return define(permuteThroughLds(ds_permute_b32));
    case Intrinsic::ds_swizzle:
      return define(swizzle());
    case Intrinsic::wave_shuffle:
      return shuffle();
    case Intrinsic::wqm_vote:
      return define(context.emit(context.forWave(s_wqm_b32, s_wqm_b64), {ballot()}));
    default:
      return false;
    }
  }

private:
  Source operand(unsigned index) const { return context.source(value, index); }
  Source dword(unsigned index, unsigned which) const { return context.part(operand(index), which); }
  Operand newVector() const { return context.machine.newValue(Bank::Vector); }
  bool isMask() const { return function.type(value) == ir::i1; }

  bool define(const Source& source) {
    context.define(value, source);
    return true;
  }

  /// A lane mask as an integer, whose width need not be the wave's.
  bool defineMask(const Source& mask) {
    const unsigned dwords = function.type(value).dwords();
    return define(dwords <= mask.dwords() ? context.part(mask, 0, dwords) : context.join({mask, Source::constant(0)}));
  }

  template <typename Emit>
  bool forEachDword(Emit emit) {
    if (isMask())
      context.unsupported(value);
    llvm::SmallVector<Source, 2> dwords;
    for (unsigned i = 0; i < function.type(value).dwords(); ++i)
      dwords.push_back(emit(i));
    return define(context.join(dwords));
  }

  Source ballot() {
    const ir::Value condition = function.operand(value, 0);
    const Source mask = operand(0);
    if (mask.isConstant())
      return mask.bits ? Source(context.forOverwriting(Bank::Scalar, context.machine.exec())) : mask;
    // A vector compare clears the bits of the lanes that are inactive where it runs.
    const mir::Instruction* maker = context.definition(mask.operand);
    const bool compares = function.op(condition) == ir::Op::ICmp || function.op(condition) == ir::Op::FCmp;
    if (compares && function[condition].block == context.block() && maker && maker->isReal() &&
        target::info(maker->opcode).format == target::Format::Vopc)
      return mask;
    return context.emit(context.forWave(s_and_b32, s_and_b64), {mask, context.machine.exec()});
  }

  Source compare() {
    const auto predicate = ir::Predicate(context.immediate(value, 2));
    if (context.immediate(value, 2) > unsigned(ir::Predicate::Sle) || predicate < ir::Predicate::Eq)
      return Source::constant(0, context.subtarget.laneMaskDwords());
    const unsigned bits = function.type(function.operand(value, 0)).bits();
    if (bits == 1) {
      const auto widened = [&](unsigned index) {
        return emitChoice(context, function.operand(value, index), Source::constant(-1), Source::constant(0));
      };
      const Source a = widened(0);
      return emitVectorCompare(context, predicate, 32, a, widened(1));
    }
    if (bits != 16 && bits != 32 && bits != 64)
      context.unsupported(value);
    return emitVectorCompare(context, predicate, bits, operand(0), operand(1));
  }

  Source compareFloats() {
    const uint64_t predicate = context.immediate(value, 2);
    if (predicate == uint64_t(ir::Predicate::True))
      return context.forOverwriting(Bank::Scalar, context.machine.exec());
    if (predicate == uint64_t(ir::Predicate::False) || predicate > uint64_t(ir::Predicate::True))
      return Source::constant(0, context.subtarget.laneMaskDwords());
    const Opcode opcode = floatCompareOpcode(ir::Predicate(predicate), function.type(function.operand(value, 0)));
    context.require(opcode, value);
    return context.emit(opcode, {operand(0), operand(1)});
  }

  /// Without a `lane`, it reads the first active one.
  Source readLane(const Source& lane) {
    const auto read = [&](const Source& data) -> Source {
      if (context.isScalar(data))
        return data;
      return lane.isPresent() ? context.emit(v_readlane_b32, {data, laneSelect(lane)})
                              : context.emit(v_readfirstlane_b32, {data});
    };
    if (isMask()) {
      const Source bit =
          read(emitChoice(context, function.operand(value, 0), Source::constant(-1), Source::constant(0)));
      return context.subtarget.isWave32() ? bit : context.join({bit, bit});
    }
    llvm::SmallVector<Source, 2> dwords;
    for (unsigned i = 0; i < operand(0).dwords(); ++i)
      dwords.push_back(read(dword(0, i)));
    return context.join(dwords);
  }

  Operand laneSelect(const Source& lane) {
    return lane.isConstant() ? Operand::integer(int32_t(lane.bits % context.subtarget.waveSize))
                             : context.inScalar(lane);
  }

  Source writeLane(unsigned i) {
    Operand data = context.copyable(dword(0, i));
    if (!data.isConstant() || data.isLiteral())
      data = context.inScalar(dword(0, i));
    Operand lane = laneSelect(operand(1));
    // M0 as the lane does not count against the constant bus.
    if (!data.isConstant() && !lane.isConstant() && constantBusLimit(context.subtarget, v_writelane_b32) < 2)
      lane = context.inM0(lane);
    const Operand result = newVector();
    context.appendWithImplicit(v_writelane_b32, {result.tiedTo(2)}, {data, lane, oldValue(dword(2, i))});
    return result;
  }

  Operand oldValue(const Source& old) {
    return old.isUndefined() ? old.operand : context.forOverwriting(Bank::Vector, old);
  }

  /// The operands from `first` on are the source, the control, the row and bank masks, and the bound control.
  Source moveWithDpp(const Source& old, unsigned i, unsigned first) {
    target::Modifiers modifiers;
    modifiers.immediate = int32_t(context.immediate(value, first + 1));
    modifiers.rowMask = context.immediate(value, first + 2) & 15;
    modifiers.bankMask = context.immediate(value, first + 3) & 15;
    modifiers.boundControl = context.immediate(value, first + 4) & 1;
    if (!context.has(Feature::Dpp) || !hasDppControl(context.subtarget, modifiers.immediate))
      fail("the DPP control ", Hex{uint32_t(modifiers.immediate)}, " is not supported on ",
           context.subtarget.processor->name);
    const bool allEnabled = modifiers.rowMask == 15 && modifiers.bankMask == 15;
    modifiers.boundControl |= old.isUndefined() || (allEnabled && old.isConstant(0));

    const Operand source = context.inVector(dword(first, i));
    const Operand result = newVector();
    mir::Instruction& move = old.isUndefined() || (allEnabled && modifiers.boundControl)
                                 ? context.append(v_mov_b32, {result}, {source})
                                 : context.appendWithImplicit(v_mov_b32, {result.tiedTo(1)}, {source, oldValue(old)});
    move.encoding = target::Encoding::Dpp16;
    move.modifiers = modifiers;
    return result;
  }

  Source moveWithDpp8(unsigned i) {
    if (!context.has(Feature::Dpp8))
      context.unsupported(value);
    const Operand result = newVector();
    mir::Instruction& move = context.append(v_mov_b32, {result}, {context.inVector(dword(0, i))});
    move.encoding = target::Encoding::Dpp8;
    move.modifiers.immediate = int32_t(context.immediate(value, 1) & 0xffffff);
    return result;
  }

  /// The operands are the old value, the source, the lane selects, and whether to fetch inactive lanes and to bound.
  Source permuteRow(Opcode opcode, unsigned i) {
    context.require(opcode, value);
    const unsigned selects = target::info(opcode).sourceCount - 1;
    Operation operation(opcode, {dword(1, i), operand(2), operand(3)});
    operation.count = uint8_t(1 + selects);
    const Fit fit = planFit(context.machine, operation);
    llvm::SmallVector<Operand, 4> sources;
    for (unsigned slot = 0; slot < operation.count; ++slot) {
      const Bank bank = fit.moves[slot] == Fit::Move::ToScalar ? Bank::Scalar : Bank::Vector;
      sources.push_back(fit.moves[slot] == Fit::Move::None ? fit.sources[slot].operand
                                                           : context.inBank(bank, fit.sources[slot]));
    }
    const uint64_t controls = context.immediate(value, 2 + selects) | context.immediate(value, 3 + selects) << 1;
    // With either control set, every active lane is written.
    sources.push_back(controls ? Operand::undefined() : oldValue(dword(0, i)));
    const Operand result = newVector();
    context.appendWithImplicit(opcode, {result.tiedTo(operation.count)}, sources).modifiers.opSel = uint8_t(controls);
    return result;
  }

  bool swapLanes(Opcode opcode) {
    context.require(opcode, value);
    const Operand first = context.forOverwriting(Bank::Vector, operand(0));
    Operand second = context.forOverwriting(Bank::Vector, operand(1));
    if (second.sameAs(first)) {
      second = newVector();
      context.append(mir::Pseudo::Copy, {second}, {first});
    }
    const Operand results[] = {newVector().tiedTo(0), newVector().tiedTo(1)};
    context.append(opcode, results, {first, second}).modifiers.opSel =
        uint8_t(context.immediate(value, 2) | context.immediate(value, 3) << 1);
    context.defineResult(value, 0, results[0]);
    context.defineResult(value, 1, results[1]);
    return true;
  }

  Source emitLaneExchange(Opcode opcode, const Address& address, llvm::ArrayRef<Operand> data) {
    const Operand result = newVector();
    emitAccess(context, opcode, address, result, data).footprint = &ir::invariantMemory;
    return result;
  }

  Source permuteThroughLds(Opcode opcode) {
    context.require(opcode, value);
    const Address address = Addressing(context).matchLocal(function.operand(value, 0), 0, {0, 0xffff});
    return emitLaneExchange(opcode, address, {context.inVector(operand(1))});
  }

  Source swizzle() {
    Address address{.path = Path::Ds, .vector = context.inVector(operand(0))};
    address.modifiers.immediate = uint16_t(context.immediate(value, 1));
    return emitLaneExchange(ds_swizzle_b32, address, {});
  }

  bool shuffle() {
    context.require(ds_bpermute_b32, value);
    // From gfx10, a permutation stays within each half of a wave64.
    if (!context.subtarget.isWave32() && context.atLeast(Generation::Gfx10) && !context.atLeast(Generation::Gfx12))
      context.unsupported(value);
    const Address address{.path = Path::Ds, .vector = context.inVector(emitShift(context, ir::Op::Shl, operand(1), 2))};
    return forEachDword(
        [&](unsigned i) { return emitLaneExchange(ds_bpermute_b32, address, {context.inVector(dword(0, i))}); });
  }

  Context& context;
  const ir::Function& function;
  const ir::Value value;
};

} // namespace

bool selectCrossLaneIntrinsic(Context& context, ir::Value value) {
  return CrossLane(context, value).select();
}

} // namespace swell::select
