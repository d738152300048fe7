// The symbolic checker accepts what the allocator makes, and rejects the same code with a fault planted in it.

#include "regalloc/checker.h"
#include "regalloc/spill_slots.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"

#include <gtest/gtest.h>

namespace swell::regalloc {
namespace {

using namespace mir;
using target::vgpr;

/// A diamond, already allocated: `kept` lives through it, and `merged` is a phi of `left` and `right`.
class Diamond : public testing::Test {
protected:
  Diamond() {
    for (BlockId& block : blocks)
      block = function.blocks.add({});
    function.addEdge(blocks[0], blocks[1]);
    function.addEdge(blocks[0], blocks[2]);
    function.addEdge(blocks[1], blocks[3]);
    function.addEdge(blocks[2], blocks[3]);
    Operand slot = inSlot(Operand::of(Value(0), 1), Bank::Vector);

    add(0, function.create(Pseudo::Entry, inRegisters(kept, vgpr(0))));
    store = add(0, function.create(Pseudo::Transfer, slot, inRegisters(kept, vgpr(0))));
    add(1, function.create(target::Opcode::v_not_b32, inRegisters(left, vgpr(0)), inRegisters(kept, vgpr(0))));
    move = add(1, function.create(Pseudo::ParallelCopy, inRegisters(left, vgpr(1)), inRegisters(left, vgpr(0))));
    reload = add(1, function.create(Pseudo::Transfer, inRegisters(kept, vgpr(0)), slot));
    other =
        add(2, function.create(target::Opcode::v_bfrev_b32, inRegisters(right, vgpr(1)), inRegisters(kept, vgpr(0))));
    add(3, function.create(Pseudo::Phi, inRegisters(merged, vgpr(1)), {left, right}));
    add(3, function.create(Pseudo::Return, {}, {inRegisters(kept, vgpr(0)), inRegisters(merged, vgpr(1))}));
  }

  Instruction* add(unsigned block, Instruction* instruction) {
    return function.blocks[blocks[block]].instructions.emplace_back(instruction);
  }
  void check() const { checkAllocation(function, Bank::Vector, 2); }

  target::Subtarget subtarget;
  Function function{subtarget};
  Operand kept = function.newValue(Bank::Vector);
  Operand left = function.newValue(Bank::Vector);
  Operand right = function.newValue(Bank::Vector);
  Operand merged = function.newValue(Bank::Vector);
  BlockId blocks[4];
  Instruction* store;
  Instruction* move;
  Instruction* reload;
  Instruction* other;
};

TEST_F(Diamond, IsRight) {
  EXPECT_NO_THROW(check());
}

TEST_F(Diamond, FailsWithTheWrongSlot) {
  store->result().payload = 1;
  EXPECT_THROW(check(), Error);
}

TEST_F(Diamond, FailsWithAPhiSourceInTheWrongPlace) {
  move->result().code = vgpr(2);
  EXPECT_THROW(check(), Error);
}

TEST_F(Diamond, FailsWithAValueThatOnlyOnePathKeeps) {
  reload->result().code = vgpr(2);
  EXPECT_THROW(check(), Error);
}

TEST_F(Diamond, FailsWithAnEarlyResultOnItsSource) {
  other->result().earlyClobber = true;
  other->result().code = vgpr(0);
  EXPECT_THROW(check(), Error);
}

} // namespace
} // namespace swell::regalloc
