#pragma once

// The passes between allocation and emission, in the order in which they run. Those marked "optional" only make the
// code faster.

#include "mir/code.h"

namespace swell::finish {

/// Optional: removes moves, compares and branches that allocation and linearisation have left without effect.
void applyPeepholes(mir::Code& code);

/// Optional: lets compares write EXEC themselves, and drops the skips that cost more than what they skip.
void simplifyExecCode(mir::Code& code);

/// Gives each instruction its shortest encoding, and fails on one that has none.
void chooseEncodings(mir::Code& code);

/// Optional: brings independent vector instructions together as VOPD pairs.
void pairInstructions(mir::Code& code);

/// Optional: moves independent instructions up to where the wave would stall or need `s_nop`.
void fillStalls(mir::Code& code);

/// Waits for each memory result before its first use, and drops the memory model's waits that are met already.
void insertWaits(mir::Code& code);

/// Separates the instructions that the hardware does not keep apart by itself.
void resolveHazards(mir::Code& code);

/// Optional: groups memory instructions under `s_clause`.
void formClauses(mir::Code& code);

/// Optional: tells the hardware of ALU dependencies with `s_delay_alu`, so that it can issue another wave.
void insertAluDelays(mir::Code& code);

/// Replaces the branches whose targets are too far for 16 bits.
void relaxBranches(mir::Code& code);

} // namespace swell::finish
