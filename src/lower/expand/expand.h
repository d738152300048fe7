#pragma once

#include "ir/analysis/known_bits.h"
#include "ir/builder.h"
#include "opt/pass.h"

namespace swell::lower {

/// Expands what needs loops or new memory accesses: memory intrinsics, accesses through buffer pointers, atomics
/// without an instruction and division of more than 64 bits.
opt::ChangedControlFlow expandOperations(ir::Function& function);

/// Gives each 64-bit division a 32-bit path.
opt::ChangedControlFlow bypassLongDivisions(ir::Function& function);

/// Lets one lane do the work of the wave in an atomic operation whose address and operand are uniform.
opt::ChangedControlFlow combineAtomics(ir::Function& function);

/// A loop of one block, built in place of the point where a builder stands.
class SimpleLoop {
public:
  /// Splits the block ahead of `before`, and moves the builder into the loop. A `guard` that is false skips it.
  SimpleLoop(ir::Builder& builder, ir::Value before, ir::Value guard = {});

  /// A value that starts as `initial`. `advance` says what it is in the next iteration.
  ir::Value variable(ir::Value initial) { return builder.phi(body, builder.type(initial), {initial}); }
  void advance(ir::Value variable, ir::Value next) { builder.function.addOperand(variable, next); }
  /// Ends the body, and moves the builder back to ahead of `before`.
  void repeatWhile(ir::Value condition);

private:
  ir::Builder& builder;
  ir::Value before;
  ir::Block body;
  ir::Block exit;
};

// The builder stands ahead of the instruction. The result replaces it; none means that it stays.

ir::Value expandMemoryIntrinsic(ir::Builder& builder, ir::Value intrinsic);
/// Expands a `MemCopy` of any constant size without a loop.
ir::Value unrollCopy(ir::Builder& builder, ir::Value copy);
ir::Value expandAtomic(ir::Builder& builder, ir::Value atomic);
ir::Value expandBufferAccess(ir::Builder& builder, ir::KnownBitsAnalysis& known, ir::Value access);
bool isWaveReduction(const ir::Instruction& instruction);
ir::Value expandWaveReduction(ir::Builder& builder, ir::Value reduction);
/// A wave has one stack pointer, so every lane of a `DynamicAlloca` gets as much as any asks for.
void makeAllocaSizeUniform(ir::Builder& builder, ir::Value alloca);

} // namespace swell::lower
