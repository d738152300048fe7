#pragma once

#include "ir/function.h"

// The passes that make memory accesses fewer and cheaper. All need shaped control flow.

namespace swell::lower {

/// Turns a flat access into one of the address space that its pointer must have come from.
void inferAddressSpaces(ir::Function& function);

/// Moves to registers the stack slots whose address goes nowhere but to loads and stores. A small one may be indexed.
void promoteStackSlots(ir::Function& function);

/// Gives one place to stack slots that are never live together, and removes the lifetime markers.
void shareStackSlots(ir::Function& function);

/// Numbers the objects that accesses touch, and flags the loads of global memory that no write of the kernel can
/// precede, so that uniform ones can be scalar. It runs while pointers can still be traced to arguments.
void analyzeMemoryObjects(ir::Function& function);

/// Moves the constant part of each address into the offset of its access, so that neighbours share the rest.
void splitOffsets(ir::Function& function);

/// Makes an access use the address of an earlier one that is a constant distance away.
void shareAddresses(ir::Function& function);

/// Joins loads, and stores, of adjacent bytes within a block.
void mergeAccesses(ir::Function& function);

/// Writes a divergent global address as a uniform base plus 32 unsigned bits, where that is provably the same.
void formScalarBases(ir::Function& function);

/// Lets one lane do the work of the wave in an atomic operation whose address and operand are uniform.
void combineAtomics(ir::Function& function);

bool isLifetimeMarker(const ir::Instruction& instruction);

/// Whether operand 0 is an address and the immediate an offset from it.
constexpr bool isAccess(ir::Op op) {
  return op == ir::Op::Load || op == ir::Op::Store || op == ir::Op::AtomicRmw || op == ir::Op::AtomicCmpXchg;
}

/// Whether `instruction` is a load whose result no write of this kernel can change.
inline bool isStableLoad(const ir::Instruction& instruction) {
  const ir::MemoryAccess& memory = instruction.memory;
  return instruction.op == ir::Op::Load && memory.isSimple() &&
         (memory.has(ir::access::Invariant | ir::access::Unclobbered) || memory.space == ir::AddressSpace::Constant ||
          memory.space == ir::AddressSpace::Constant32);
}

/// Whether the scalar unit will do this load.
inline bool isScalarLoad(const ir::Instruction& instruction) {
  return isStableLoad(instruction) && !instruction.divergent && !ir::isSegment(instruction.memory.space) &&
         instruction.memory.alignment() >= 4;
}

} // namespace swell::lower
