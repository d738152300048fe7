// The instructions that push a ray's hits on a stack in LDS, and pop the next node.

#include "ir/intrinsics.h"
#include "select/graphics/graphics.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Bank;
using mir::Operand;

constexpr std::pair<Intrinsic, Opcode> stackOperations[] = {
    {Intrinsic::ds_bvh_stack_rtn, ds_bvh_stack_rtn_b32},
    {Intrinsic::ds_bvh_stack_push4_pop1_rtn, ds_bvh_stack_rtn_b32},
    {Intrinsic::ds_bvh_stack_push8_pop1_rtn, ds_bvh_stack_push8_pop1_rtn_b32},
    {Intrinsic::ds_bvh_stack_push8_pop2_rtn, ds_bvh_stack_push8_pop2_rtn_b64},
};

} // namespace

/// The operands are the stack's address, the last node, the hits and the stack's size. The address is a result too.
bool selectRayStack(Context& context, ir::Value value) {
  const auto* row =
      std::ranges::find(stackOperations, context.function[value].intrinsic(), &std::pair<Intrinsic, Opcode>::first);
  if (row == std::end(stackOperations))
    return false;
  context.require(row->second, value);
  const Operand node = context.machine.newValue(Bank::Vector, target::info(row->second).results[0].dwords);
  const Operand address = context.machine.newValue(Bank::Vector);
  const Operand sources[] = {context.forOverwriting(Bank::Vector, context.source(value, 0)),
                             context.inVector(context.source(value, 1)), context.inVector(context.source(value, 2))};
  mir::Instruction& instruction = context.append(row->second, {node, address.tiedTo(0)}, sources);
  instruction.modifiers.immediate = uint16_t(context.immediate(value, 3));
  defineResults(context, value, {node, address});
  return true;
}

} // namespace swell::select
