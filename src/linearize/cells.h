#pragma once

#include "mir/function.h"

namespace swell::linearize {

/// A scalar that is handed from blocks to a later one, and waits while the wave runs those between.
struct Wait {
  mir::BlockId first; ///< the first block that may set it, or the header of a loop which that block leaves
  mir::BlockId last;  ///< the block that takes it
  uint32_t dwords;
};

/// A spill slot that holds such a scalar, outside SSA form. It is zero whenever no lane waits for it.
struct Cell {
  mir::Operand slot;       ///< absent for a scalar that stays in SSA form
  bool isFirstUse = false; ///< of the slot, which waits that are apart share
  bool isLastUse = false;
};

/// Whether a wait is too short ever to need a cell.
bool isBrief(mir::BlockId first, mir::BlockId last);

/// Gives cells to those of the `waits` that are too many at once for the registers. They are sorted by their last
/// block.
std::vector<Cell> assignCells(mir::Function& function, std::span<const Wait> waits);

/// The instructions that read, write and clear a cell.
mir::Operand loadCell(mir::Function& function, std::vector<mir::Instruction*>& code, mir::Operand slot);
void storeCell(mir::Function& function, std::vector<mir::Instruction*>& code, mir::Operand slot, mir::Operand source);
void clearCell(mir::Function& function, std::vector<mir::Instruction*>& code, mir::Operand slot);

} // namespace swell::linearize
