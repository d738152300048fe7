// Matrix instructions: MFMA on CDNA, WMMA on RDNA, and their sparse forms.

#include "ir/intrinsics.h"
#include "select/float/operations.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/constants.h"
#include "target/isa/opcode_info.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Bank;
using mir::Operand;

/// Intrinsics with the same operands. An integer WMMA also has a sign ahead of each factor, and `clamp` at the end.
enum class Family : uint8_t {
  Mfma,       ///< A, B, C, cbsz, abid, blgp
  ScaledMfma, ///< A, B, C, the formats of A and B, and for each a byte's index and the scales
  SparseMfma, ///< A, B, C, indices, cbsz, abid
  Wmma,       ///< A, B, C, and for 16-bit results which half holds them
  SparseWmma, ///< A, B, C, indices
};

struct MatrixForm {
  Intrinsic intrinsic;
  Opcode opcode;
  Family family;
};

constexpr MatrixForm matrixForms[] = {
    {Intrinsic::mfma_f32_16x16x16bf16_1k, v_mfma_f32_16x16x16_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x16f16, v_mfma_f32_16x16x16_f16, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x1f32, v_mfma_f32_16x16x1_4b_f32, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x2bf16, v_mfma_f32_16x16x2_4b_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x32_bf16, v_mfma_f32_16x16x32_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x32_bf8_bf8, v_mfma_f32_16x16x32_bf8_bf8, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x32_bf8_fp8, v_mfma_f32_16x16x32_bf8_fp8, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x32_f16, v_mfma_f32_16x16x32_f16, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x32_fp8_bf8, v_mfma_f32_16x16x32_fp8_bf8, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x32_fp8_fp8, v_mfma_f32_16x16x32_fp8_fp8, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x4bf16_1k, v_mfma_f32_16x16x4_4b_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x4f16, v_mfma_f32_16x16x4_4b_f16, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x4f32, v_mfma_f32_16x16x4_f32, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x8_xf32, v_mfma_f32_16x16x8_xf32, Family::Mfma},
    {Intrinsic::mfma_f32_16x16x8bf16, v_mfma_f32_16x16x8_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x16_bf16, v_mfma_f32_32x32x16_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x16_bf8_bf8, v_mfma_f32_32x32x16_bf8_bf8, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x16_bf8_fp8, v_mfma_f32_32x32x16_bf8_fp8, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x16_f16, v_mfma_f32_32x32x16_f16, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x16_fp8_bf8, v_mfma_f32_32x32x16_fp8_bf8, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x16_fp8_fp8, v_mfma_f32_32x32x16_fp8_fp8, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x1f32, v_mfma_f32_32x32x1_2b_f32, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x2bf16, v_mfma_f32_32x32x2_2b_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x2f32, v_mfma_f32_32x32x2_f32, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x4_xf32, v_mfma_f32_32x32x4_xf32, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x4bf16, v_mfma_f32_32x32x4_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x4bf16_1k, v_mfma_f32_32x32x4_2b_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x4f16, v_mfma_f32_32x32x4_2b_f16, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x8bf16_1k, v_mfma_f32_32x32x8_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_32x32x8f16, v_mfma_f32_32x32x8_f16, Family::Mfma},
    {Intrinsic::mfma_f32_4x4x1f32, v_mfma_f32_4x4x1_16b_f32, Family::Mfma},
    {Intrinsic::mfma_f32_4x4x2bf16, v_mfma_f32_4x4x2_16b_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_4x4x4bf16_1k, v_mfma_f32_4x4x4_16b_bf16, Family::Mfma},
    {Intrinsic::mfma_f32_4x4x4f16, v_mfma_f32_4x4x4_16b_f16, Family::Mfma},
    {Intrinsic::mfma_f64_16x16x4f64, v_mfma_f64_16x16x4_f64, Family::Mfma},
    {Intrinsic::mfma_f64_4x4x4f64, v_mfma_f64_4x4x4_4b_f64, Family::Mfma},
    {Intrinsic::mfma_i32_16x16x16i8, v_mfma_i32_16x16x16_i8, Family::Mfma},
    {Intrinsic::mfma_i32_16x16x32_i8, v_mfma_i32_16x16x32_i8, Family::Mfma},
    {Intrinsic::mfma_i32_16x16x4i8, v_mfma_i32_16x16x4_4b_i8, Family::Mfma},
    {Intrinsic::mfma_i32_16x16x64_i8, v_mfma_i32_16x16x64_i8, Family::Mfma},
    {Intrinsic::mfma_i32_32x32x16_i8, v_mfma_i32_32x32x16_i8, Family::Mfma},
    {Intrinsic::mfma_i32_32x32x32_i8, v_mfma_i32_32x32x32_i8, Family::Mfma},
    {Intrinsic::mfma_i32_32x32x4i8, v_mfma_i32_32x32x4_2b_i8, Family::Mfma},
    {Intrinsic::mfma_i32_32x32x8i8, v_mfma_i32_32x32x8_i8, Family::Mfma},
    {Intrinsic::mfma_i32_4x4x4i8, v_mfma_i32_4x4x4_16b_i8, Family::Mfma},
    {Intrinsic::mfma_scale_f32_16x16x128_f8f6f4, v_mfma_scale_f32_16x16x128_f8f6f4, Family::ScaledMfma},
    {Intrinsic::mfma_scale_f32_32x32x64_f8f6f4, v_mfma_scale_f32_32x32x64_f8f6f4, Family::ScaledMfma},
    {Intrinsic::smfmac_f32_16x16x128_bf8_bf8, v_smfmac_f32_16x16x128_bf8_bf8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x128_bf8_fp8, v_smfmac_f32_16x16x128_bf8_fp8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x128_fp8_bf8, v_smfmac_f32_16x16x128_fp8_bf8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x128_fp8_fp8, v_smfmac_f32_16x16x128_fp8_fp8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x32_bf16, v_smfmac_f32_16x16x32_bf16, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x32_f16, v_smfmac_f32_16x16x32_f16, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x64_bf16, v_smfmac_f32_16x16x64_bf16, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x64_bf8_bf8, v_smfmac_f32_16x16x64_bf8_bf8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x64_bf8_fp8, v_smfmac_f32_16x16x64_bf8_fp8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x64_f16, v_smfmac_f32_16x16x64_f16, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x64_fp8_bf8, v_smfmac_f32_16x16x64_fp8_bf8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_16x16x64_fp8_fp8, v_smfmac_f32_16x16x64_fp8_fp8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x16_bf16, v_smfmac_f32_32x32x16_bf16, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x16_f16, v_smfmac_f32_32x32x16_f16, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x32_bf16, v_smfmac_f32_32x32x32_bf16, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x32_bf8_bf8, v_smfmac_f32_32x32x32_bf8_bf8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x32_bf8_fp8, v_smfmac_f32_32x32x32_bf8_fp8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x32_f16, v_smfmac_f32_32x32x32_f16, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x32_fp8_bf8, v_smfmac_f32_32x32x32_fp8_bf8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x32_fp8_fp8, v_smfmac_f32_32x32x32_fp8_fp8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x64_bf8_bf8, v_smfmac_f32_32x32x64_bf8_bf8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x64_bf8_fp8, v_smfmac_f32_32x32x64_bf8_fp8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x64_fp8_bf8, v_smfmac_f32_32x32x64_fp8_bf8, Family::SparseMfma},
    {Intrinsic::smfmac_f32_32x32x64_fp8_fp8, v_smfmac_f32_32x32x64_fp8_fp8, Family::SparseMfma},
    {Intrinsic::smfmac_i32_16x16x128_i8, v_smfmac_i32_16x16x128_i8, Family::SparseMfma},
    {Intrinsic::smfmac_i32_16x16x64_i8, v_smfmac_i32_16x16x64_i8, Family::SparseMfma},
    {Intrinsic::smfmac_i32_32x32x32_i8, v_smfmac_i32_32x32x32_i8, Family::SparseMfma},
    {Intrinsic::smfmac_i32_32x32x64_i8, v_smfmac_i32_32x32x64_i8, Family::SparseMfma},
    {Intrinsic::swmmac_bf16_16x16x32_bf16, v_swmmac_bf16_16x16x32_bf16, Family::SparseWmma},
    {Intrinsic::swmmac_f16_16x16x32_f16, v_swmmac_f16_16x16x32_f16, Family::SparseWmma},
    {Intrinsic::swmmac_f32_16x16x32_bf16, v_swmmac_f32_16x16x32_bf16, Family::SparseWmma},
    {Intrinsic::swmmac_f32_16x16x32_bf8_bf8, v_swmmac_f32_16x16x32_bf8_bf8, Family::SparseWmma},
    {Intrinsic::swmmac_f32_16x16x32_bf8_fp8, v_swmmac_f32_16x16x32_bf8_fp8, Family::SparseWmma},
    {Intrinsic::swmmac_f32_16x16x32_f16, v_swmmac_f32_16x16x32_f16, Family::SparseWmma},
    {Intrinsic::swmmac_f32_16x16x32_fp8_bf8, v_swmmac_f32_16x16x32_fp8_bf8, Family::SparseWmma},
    {Intrinsic::swmmac_f32_16x16x32_fp8_fp8, v_swmmac_f32_16x16x32_fp8_fp8, Family::SparseWmma},
    {Intrinsic::swmmac_i32_16x16x32_iu4, v_swmmac_i32_16x16x32_iu4, Family::SparseWmma},
    {Intrinsic::swmmac_i32_16x16x32_iu8, v_swmmac_i32_16x16x32_iu8, Family::SparseWmma},
    {Intrinsic::swmmac_i32_16x16x64_iu4, v_swmmac_i32_16x16x64_iu4, Family::SparseWmma},
    {Intrinsic::wmma_bf16_16x16x16_bf16, v_wmma_bf16_16x16x16_bf16, Family::Wmma},
    {Intrinsic::wmma_bf16_16x16x16_bf16_tied, v_wmma_bf16_16x16x16_bf16, Family::Wmma},
    {Intrinsic::wmma_f16_16x16x16_f16, v_wmma_f16_16x16x16_f16, Family::Wmma},
    {Intrinsic::wmma_f16_16x16x16_f16_tied, v_wmma_f16_16x16x16_f16, Family::Wmma},
    {Intrinsic::wmma_f32_16x16x16_bf16, v_wmma_f32_16x16x16_bf16, Family::Wmma},
    {Intrinsic::wmma_f32_16x16x16_bf8_bf8, v_wmma_f32_16x16x16_bf8_bf8, Family::Wmma},
    {Intrinsic::wmma_f32_16x16x16_bf8_fp8, v_wmma_f32_16x16x16_bf8_fp8, Family::Wmma},
    {Intrinsic::wmma_f32_16x16x16_f16, v_wmma_f32_16x16x16_f16, Family::Wmma},
    {Intrinsic::wmma_f32_16x16x16_fp8_bf8, v_wmma_f32_16x16x16_fp8_bf8, Family::Wmma},
    {Intrinsic::wmma_f32_16x16x16_fp8_fp8, v_wmma_f32_16x16x16_fp8_fp8, Family::Wmma},
    {Intrinsic::wmma_i32_16x16x16_iu4, v_wmma_i32_16x16x16_iu4, Family::Wmma},
    {Intrinsic::wmma_i32_16x16x16_iu8, v_wmma_i32_16x16x16_iu8, Family::Wmma},
    {Intrinsic::wmma_i32_16x16x32_iu4, v_wmma_i32_16x16x32_iu4, Family::Wmma},
};

class MatrixSelector {
public:
  MatrixSelector(Context& context, ir::Value value, const MatrixForm& form)
      : context(context), function(context.function), value(value), opcode(form.opcode), family(form.family) {}

  void select() {
    if (!context.has(opcode))
      context.unsupported(value);
    const bool hasSigns = function.type(function.operand(value, 0)) == ir::i1;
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
  bool isSparse() const { return family == Family::SparseMfma || family == Family::SparseWmma; }

  unsigned nextField(unsigned bits) { return context.immediate(value, next++) & ir::lowBitMask(bits); }

  /// A factor may be in either bank of vector registers.
  Operand factorOperand(const Source& source) {
    return context.machine.bankOf(source.operand) == Bank::Accumulator ? source.operand : context.inVector(source);
  }

  /// The operands after the accumulator.
  void readRest() {
    if (isSparse())
      sources.push_back(context.inVector(context.source(value, next++)));
    switch (family) {
    case Family::Mfma:
    case Family::SparseMfma:
      modifiers.extra = uint16_t(nextField(3));
      modifiers.extra |= nextField(4) << 3;
      if (family == Family::Mfma)
        modifiers.extra |= nextField(3) << 7;
      break;
    case Family::ScaledMfma:
      readScales();
      break;
    case Family::Wmma:
    case Family::SparseWmma:
      modifiers.opSelHi = 7;
      if (family == Family::Wmma && function.type(value).elementBits() == 16 && nextField(1))
        modifiers.opSel = 4;
      break;
    }
  }

  void readScales() {
    constexpr unsigned formatDwords[] = {8, 8, 6, 6, 4}; // fp8, bf8, fp6, bf6, fp4
    for (unsigned factor : {0, 1}) {
      const uint64_t format = context.immediate(value, next++);
      if (format >= std::size(formatDwords) || formatDwords[format] > sources[factor].dwords)
        fail("llvm.", name(function[value].intrinsic()), " has a factor that does not match its format");
      modifiers.extra |= format << factor * 7;
      sources[factor] = sources[factor].part(0, formatDwords[format]);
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
    const bool mustTie = isSparse() || intrinsic == Intrinsic::wmma_f16_16x16x16_f16_tied ||
                         intrinsic == Intrinsic::wmma_bf16_16x16x16_bf16_tied;
    const bool isInline = !mustTie && !context.has(Feature::MfmaInlineLiteralBug) && isZero(initial);
    const bool ties = mustTie || (!isInline && context.useCount(accumulator) == 1);
    const unsigned slot = isSparse() ? sources.size() : 2;
    const Operand source = isInline ? Operand::integer(0, initial.dwords())
                           : ties   ? context.forOverwriting(bank, initial)
                                    : context.inBank(bank, initial);
    sources.insert(sources.begin() + slot, source);
    checkSizes(initial.dwords());

    Operand result = context.machine.newValue(bank, initial.dwords());
    if (ties)
      result = result.tiedTo(slot);
    if (target::info(opcode).has(target::Flag::EarlyClobber) || !ties)
      result = result.early();
    mir::Instruction& instruction = context.append(opcode, {result}, sources);
    instruction.modifiers = modifiers;
    instruction.implicitSources = isSparse();
    context.define(value, result);
  }

  /// A WMMA intrinsic takes any vectors, but only one size suits each generation and wave size.
  void checkSizes(unsigned resultDwords) const {
    const auto matches = [&](unsigned slot) {
      return family == Family::ScaledMfma || sources[slot].dwords == sourceDwords(context.subtarget, opcode, slot);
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
  const Family family;
  unsigned next = 0; ///< the intrinsic's first operand that has not been read
  llvm::SmallVector<Operand, 5> sources;
  target::Modifiers modifiers;
};

} // namespace

Bank matrixResultBank(const Context& context) {
  return context.has(Feature::AccumulationRegisters) && !context.has(Feature::UnifiedRegisterFile) ? Bank::Accumulator
                                                                                                   : Bank::Vector;
}

bool selectMatrixIntrinsic(Context& context, ir::Value value) {
  const auto form = std::ranges::find(matrixForms, context.function[value].intrinsic(), &MatrixForm::intrinsic);
  if (form == std::end(matrixForms))
    return false;
  MatrixSelector(context, value, *form).select();
  return true;
}

} // namespace swell::select
