#include "ir/analysis/divergence.h"
#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "ir/verifier.h"
#include "support/error.h"

#include <gtest/gtest.h>

namespace swell::ir {
namespace {

class FunctionTest : public testing::Test {
protected:
  FunctionTest() {
    builder.insertAtEnd(function.addBlock());
    x = builder.emit(Op::Argument, i32, {}, 0, 0);
    y = builder.emit(Op::Argument, i32, {}, 0, 1);
  }

  std::vector<Op> operations(Block block = Function::entry()) const {
    std::vector<Op> found;
    for (Value value : function.instructions(block))
      found.push_back(function.op(value));
    return found;
  }

  Function function;
  Builder builder{function};
  Value x;
  Value y;
};

TEST_F(FunctionTest, EachConstantExistsOnce) {
  Value first = builder.int32(7);
  for (uint32_t i = 0; i < 10000; ++i)
    builder.int64(i);
  EXPECT_EQ(builder.int32(7), first);
  EXPECT_NE(builder.int64(7), first);
  EXPECT_EQ(function.constant(i8, 0x107), function.constant(i8, 7));
}

TEST_F(FunctionTest, OperandsFollowChainsOfReplacements) {
  Value sum = builder.add(x, y);
  Value product = builder.mul(x, y);
  Value user = builder.bitXor(sum, x);
  function.replace(sum, product);
  function.replace(product, y);
  EXPECT_EQ(function.operand(user, 0), y);
  EXPECT_EQ(operations(), (std::vector{Op::Argument, Op::Argument, Op::Xor}));
}

TEST_F(FunctionTest, WalkSkipsWhatItsBodyRemoves) {
  Value sum = builder.add(x, y);
  Value product = builder.mul(x, y);
  std::vector<Value> visited;
  for (Value value : function.instructions(Function::entry())) {
    visited.push_back(value);
    function.remove(value);
    if (value == y)
      function.remove(sum);
  }
  EXPECT_EQ(visited, (std::vector{x, y, product}));
}

// A rewrite that moved a divergent addend inwards, and kept the old sums, would leave them marked uniform.
TEST_F(FunctionTest, VerifierCatchesStaleDivergence) {
  function.signature.convention = CallingConvention::Kernel;
  Value lane = builder.intrinsic(Intrinsic::workitem_id_x, i32);
  Value inner = builder.add(builder.mul(x, y), x);
  Value outer = builder.add(builder.mul(y, y), inner);
  builder.ret();
  analyzeDivergence(function);
  ASSERT_FALSE(function[outer].divergent);
  EXPECT_NO_THROW(verifyDivergence(function));

  function.setOperand(inner, 1, lane);
  function[inner].divergent = true;
  EXPECT_THROW(verifyDivergence(function), Error);
  function[outer].divergent = true;
  EXPECT_NO_THROW(verifyDivergence(function));
}

TEST_F(FunctionTest, BuilderFoldsAndDerivesDivergence) {
  function[y].divergent = true;
  EXPECT_EQ(builder.ashr(builder.int32(-8), 1), builder.int32(-4));
  EXPECT_EQ(builder.add(builder.int32(0), x), x);
  EXPECT_EQ(builder.high(builder.pair(x, y)), y);
  EXPECT_FALSE(function[builder.add(x, 1)].divergent);
  EXPECT_TRUE(function[builder.add(x, y)].divergent);
  EXPECT_EQ(function[builder.icmp(Predicate::Slt, builder.int32(1), x)].predicate(), Predicate::Sgt);
}

TEST_F(FunctionTest, DeadCycleOfPhisIsRemoved) {
  Block loop = function.addBlock();
  builder.br(loop);
  builder.insertAtEnd(loop);
  Value counter = builder.phi(loop, i32, {x});
  function.addOperand(counter, builder.add(counter, 1));
  builder.br(loop);
  verify(function);
  removeDeadCode(function);
  EXPECT_EQ(operations(loop), std::vector{Op::Br});
}

TEST_F(FunctionTest, VerifierRefusesUseWithoutDominance) {
  Block side = function.addBlock();
  Block join = function.addBlock();
  builder.condBr(builder.icmp(Predicate::Eq, x, y), side, join);
  builder.insertAtEnd(side);
  Value sum = builder.add(x, y);
  builder.br(join);
  builder.insertAtEnd(join);
  builder.ret({sum});
  EXPECT_THROW(verify(function), Error);
  function.setOperand(function.terminator(join), 0, builder.phi(join, i32, {x, sum}));
  EXPECT_NO_THROW(verify(function));
}

TEST_F(FunctionTest, VerifierRefusesMixedTypes) {
  builder.ret({builder.add(x, builder.int64(1))});
  EXPECT_THROW(verify(function), Error);
}

} // namespace
} // namespace swell::ir
