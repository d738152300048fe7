#pragma once

#include "ir/memory.h"
#include "target/encoding/instruction.h"

namespace swell::select {

/// A family of memory instructions.
enum class Path : uint8_t { Flat, Global, Scratch, Buffer, Ds, Scalar, ScalarBuffer };

// Each gives `Opcode::invalid` where no processor has such an instruction.

target::Opcode loadOpcode(Path path, unsigned bytes, bool signExtends = false);
/// The load that gives the high half of a register what `load` gives the low half, and keeps the rest.
target::Opcode intoHighHalf(target::Opcode load);
target::Opcode storeOpcode(Path path, unsigned bytes, bool highHalf = false);
/// The load whose data goes to LDS.
target::Opcode ldsLoadOpcode(Path path, unsigned bytes);
/// Of DS instructions, the one that returns the old value.
target::Opcode atomicOpcode(Path path, ir::AtomicOp op, ir::Type type);
target::Opcode compareAndSwapOpcode(Path path, ir::Type type);

} // namespace swell::select
