// Matrix instructions: MFMA on CDNA, WMMA on RDNA, and their sparse forms.

#include "ir/intrinsics.h"
#include "select/float/operations.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/constants.h"
#include "target/isa/forms.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Bank;
using mir::Operand;

/// The operands are A, B and C, where an integer WMMA has a sign ahead of each factor and `clamp` at the end; and then
///
///   MFMA         cbsz, abid, blgp                              sparse MFMA  indices, cbsz, abid
///   WMMA         for 16-bit results, which half holds them     sparse WMMA  indices
///   scaled MFMA  the formats of A and B, and for each a byte's index and the scales
class MatrixSelector {
public:
  MatrixSelector(Context& context, ir::Value value, Opcode opcode)
      : context(context), function(context.function), value(value), opcode(opcode), details(target::info(opcode)) {}

  void select() {
    context.require(opcode, value);
    const bool hasSigns = details.has(target::Flag::MixedSigns);
    for (unsigned factor : {0, 1}) {
      if (hasSigns)
        modifiers.neg |= nextField(1) << factor;
      sources.push_back(factorOperand(context.source(value, next++)));
    }
    const ir::Value accumulator = function.operand(value, next++);
    readRest();
    if (hasSigns)
      modifiers.clamp = nextField(1);
    emit(accumulator);
  }

private:
  unsigned nextField(unsigned bits) { return context.immediate(value, next++) & ir::lowBitMask(bits); }

  /// A factor may be in either bank of vector registers.
  Operand factorOperand(const Source& source) {
    return context.machine.bankOf(source.operand) == Bank::Accumulator ? source.operand : context.inVector(source);
  }

  /// The operands after the accumulator.
  void readRest() {
    if (details.isSparseMatrix())
      sources.push_back(context.inVector(context.source(value, next++)));
    if (isScaledMfma(details)) {
      readScales();
    } else if (isMfma(context.subtarget, details)) {
      modifiers.extra = uint16_t(nextField(3));
      modifiers.extra |= nextField(4) << 3;
      if (!details.isSparseMatrix())
        modifiers.extra |= nextField(3) << 7;
    } else {
      modifiers.opSelHi = 7;
      if (details.has(target::Flag::OpSel) && nextField(1))
        modifiers.opSel = 4;
    }
  }

  void readScales() {
    constexpr unsigned formats = 5;
    for (unsigned factor : {0, 1}) {
      const uint64_t format = context.immediate(value, next++);
      if (format >= formats || target::factorDwords(format) > sources[factor].dwords)
        fail("llvm.", name(function[value].intrinsic()), " has a factor that does not match its format");
      modifiers.extra |= format << factor * 7;
      sources[factor] = sources[factor].part(0, target::factorDwords(format));
    }
    // By convention, two scales of zero stand for no scaling.
    if (context.source(value, next + 1).isConstant(0) && context.source(value, next + 3).isConstant(0)) {
      opcode = opcode == v_mfma_scale_f32_16x16x128_f8f6f4 ? v_mfma_f32_16x16x128_f8f6f4 : v_mfma_f32_32x32x64_f8f6f4;
      return;
    }
    for (unsigned factor : {0, 1}) {
      const unsigned byte = nextField(2);
      modifiers.opSel |= (byte & 1) << factor;
      modifiers.opSelHi |= (byte >> 1) << factor;
      sources.push_back(context.inVector(context.source(value, next++)));
    }
  }

  bool isZero(const Source& tuple) const {
    for (unsigned dword = 0; dword < tuple.dwords(); ++dword)
      if (!context.part(tuple, dword).isConstant(0))
        return false;
    return true;
  }

  /// The result takes the accumulator's registers where it must, or where nothing else wants them.
  void emit(ir::Value accumulator) {
    const Bank bank = matrixResultBank(context);
    const Source initial = context.source(accumulator);
    const Intrinsic intrinsic = function[value].intrinsic();
    const bool mustTie = details.isSparseMatrix() || intrinsic == Intrinsic::wmma_f16_16x16x16_f16_tied ||
                         intrinsic == Intrinsic::wmma_bf16_16x16x16_bf16_tied;
    const bool isInline = !mustTie && !context.has(Feature::MfmaInlineLiteralBug) && isZero(initial);
    const bool ties = mustTie || (!isInline && context.useCount(accumulator) == 1);
    const unsigned slot = details.isSparseMatrix() ? sources.size() : 2;
    const Operand source = isInline ? Operand::integer(0, initial.dwords())
                           : ties   ? context.forOverwriting(bank, initial)
                                    : context.inBank(bank, initial);
    sources.insert(sources.begin() + slot, source);
    checkSizes(initial.dwords());

    Operand result = context.machine.newValue(bank, initial.dwords());
    if (ties)
      result = result.tiedTo(slot);
    if (details.has(target::Flag::EarlyClobber) || !ties)
      result = result.early();
    mir::Instruction& instruction = context.append(opcode, {result}, sources);
    instruction.modifiers = modifiers;
    instruction.implicitSources = details.isSparseMatrix();
    context.define(value, result);
  }

  /// A WMMA intrinsic takes any vectors, but only one size suits each generation and wave size.
  void checkSizes(unsigned resultDwords) const {
    const auto matches = [&](unsigned slot) {
      return isScaledMfma(details) || sources[slot].dwords == sourceDwords(context.subtarget, opcode, slot);
    };
    if (resultDwords != target::resultDwords(context.subtarget, opcode) || !matches(0) || !matches(1)) {
      fail("llvm.", name(function[value].intrinsic()), " has the wrong vector types for ",
           context.subtarget.processor->name, " in wave", unsigned(context.subtarget.waveSize));
    }
  }

  Context& context;
  const ir::Function& function;
  const ir::Value value;
  Opcode opcode;
  const target::OpcodeInfo& details; ///< of the intrinsic's own opcode
  unsigned next = 0;                 ///< the intrinsic's first operand that has not been read
  llvm::SmallVector<Operand, 5> sources;
  target::Modifiers modifiers;
};

} // namespace

Bank matrixResultBank(const Context& context) {
  return context.has(Feature::AccumulationRegisters) && !context.has(Feature::UnifiedRegisterFile) ? Bank::Accumulator
                                                                                                   : Bank::Vector;
}

bool selectMatrixIntrinsic(Context& context, ir::Value value) {
  const Opcode opcode = info(context.function[value].intrinsic()).opcode;
  if (!target::info(opcode).has(target::Flag::Matrix))
    return false;
  MatrixSelector(context, value, opcode).select();
  return true;
}

} // namespace swell::select
