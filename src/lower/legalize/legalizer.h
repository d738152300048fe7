// The parts of the legaliser.
//
// It walks the function once. A rule replaces the current instruction by simpler ones, which need not be legal, since
// the walk goes on with the first of them. A value of an illegal type ends up as a *view* of legal values:
//
//   an odd integer       a Trunc of its widened type, whose flags say whether the bits above are known
//   a multiword integer  a Bitcast of a vector
//   a vector             a BuildVector or a Bitcast
//
// Rules read through views, so no view keeps a user, and they all go with the dead code.

#pragma once

#include "ir/analysis/known_bits.h"
#include "ir/builder.h"

#include <llvm/ADT/SmallVector.h>

namespace swell::lower {

using Values = llvm::SmallVector<ir::Value, 8>;

// Views (legalize_views.cpp). These read only values that the walk has passed.

/// Whether registers hold `value`, so that any instruction may use it.
bool isInRegisters(const ir::Function& function, ir::Value value);
/// An i32 whose low `width` bits are those of `value` from `offset` on. The rest are undefined.
ir::Value readField(ir::Builder& builder, ir::Value value, unsigned offset, unsigned width);
/// The bits of `value` from `offset` on, as a `type`. Those past its end are undefined.
ir::Value readBits(ir::Builder& builder, ir::Type type, ir::Value value, unsigned offset = 0);
/// The bits of `value` from `offset` on, in registers. `type` is made of whole dwords.
ir::Value readDwords(ir::Builder& builder, ir::Type type, ir::Value value, unsigned offset = 0);

// Each rule below gives the replacement of an instruction, or none if it stays.

// Vectors (legalize_vectors.cpp).

/// The type of the pieces in which a vector is copied or chosen: elements, pairs or dwords.
ir::Type movedPiece(const target::Subtarget& subtarget, ir::Type vector);
ir::Value splitVectorOperation(ir::Builder& builder, const ir::Instruction& instruction, ir::Operands operands);
ir::Value legalizeExtract(ir::Builder& builder, ir::Value vector, unsigned index);
ir::Value expandDynamicExtract(ir::Builder& builder, ir::Value vector, ir::Value index);
ir::Value expandInsert(ir::Builder& builder, ir::Value insert);

// Integers (legalize_integers.cpp, legalize_multiword.cpp, legalize_division.cpp).

ir::Value legalizeTruncation(ir::Builder& builder, const ir::Instruction& instruction, ir::Value source);
ir::Value legalizeExtension(ir::Builder& builder, const ir::Instruction& instruction, ir::Value source);
ir::Value legalizeInteger(ir::Builder& builder, ir::KnownBitsAnalysis& known, const ir::Instruction& instruction,
                          ir::Operands operands);
/// None for an operation that is better written with other multiword operations.
ir::Value splitMultiword(ir::Builder& builder, const ir::Instruction& instruction, ir::Operands operands);
/// Divides i32 or i64.
ir::Value expandDivision(ir::Builder& builder, ir::KnownBitsAnalysis& known, const ir::Instruction& instruction,
                         ir::Value dividend, ir::Value divisor);

// Memory (legalize_memory.cpp).

/// A narrow load fills its register as `extension` says: ZExt, SExt, or AnyExt if no user cares.
ir::Value legalizeLoad(ir::Builder& builder, const ir::Instruction& load, ir::Value address, ir::Op extension);
ir::Value legalizeStore(ir::Builder& builder, const ir::Instruction& store, ir::Value address, ir::Value value);
ir::Value expandAddrSpaceCast(ir::Builder& builder, const ir::Instruction& cast, ir::Value pointer);

// Intrinsics and inline assembly (legalize_opaque.cpp).

ir::Value legalizeOpaque(ir::Builder& builder, ir::Value value);

/// Replaces phis of illegal types, and of vectors that are better apart (legalize_phis.cpp). Runs before the walk.
void splitPhis(ir::Function& function);

} // namespace swell::lower
