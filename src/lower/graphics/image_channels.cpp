// Takes the unused channels out of an image load's `dmask`. It relies on the importer, which picks each dword of the
// result by itself.

#include "ir/builder.h"
#include "ir/images.h"
#include "lower/graphics/graphics.h"
#include "target/isa/graphics.h"

#include <llvm/ADT/MapVector.h>

namespace swell::lower {
using namespace ir;

namespace {

/// Whether each channel of the result has a dword of its own, and there are several.
bool isNarrowable(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  if (!isImageAccess(instruction) || instruction.hasSideEffects())
    return false;
  const ImageForm form = ImageForm::of(function, value);
  return !has(form.opcode, target::ImageTrait::Gathers) && !has(form.opcode, target::ImageTrait::Ray) &&
         !form.controls.d16 && std::popcount<unsigned>(form.controls.dmask) > 1;
}

void narrow(Function& function, Value load, std::span<const Value> users) {
  unsigned used = 0;
  for (Value user : users)
    used |= function.op(user) == Op::Extract ? 1u << function[user].immediate : ~0u;
  ImageForm form = ImageForm::of(function, load);
  const unsigned channels = std::popcount<unsigned>(form.controls.dmask);
  // The hardware needs one channel, even if only the status is wanted.
  const unsigned kept = std::max<unsigned>(used & lowBitMask(channels), 1);
  if (kept == lowBitMask(channels))
    return;

  unsigned remaining = form.controls.dmask;
  for (unsigned dword = 0; dword < channels; ++dword, remaining &= remaining - 1)
    if (!(kept >> dword & 1))
      form.controls.dmask &= ~(1u << std::countr_zero(remaining));
  Instruction prototype = function[load];
  prototype.type = Type::tuple(imageDataDwords(function.subtarget, form.opcode, form.modifiers()));
  llvm::SmallVector<Value, 16> operands(llvm::ArrayRef(function.operands(load).data(), prototype.operandCount()));
  operands[imageOperand::form] = form.asConstant(function);
  Builder builder(function, load);
  const Value narrowed = builder.append(prototype, operands);
  for (Value user : users) {
    const unsigned position = std::popcount(kept & lowBitMask(function[user].immediate));
    function.replace(user, builder.extract(narrowed, position));
  }
  function.remove(load);
}

} // namespace

void narrowImageLoads(Function& function) {
  llvm::MapVector<uint32_t, llvm::SmallVector<Value, 4>> users;
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (isNarrowable(function, value))
        users.try_emplace(value.index);
  if (users.empty())
    return;
  removeDeadCode(function);
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      for (Value operand : function.operands(value))
        if (auto found = users.find(operand.index); found != users.end())
          found->second.push_back(value);
  for (const auto& [load, readers] : users)
    if (!readers.empty())
      narrow(function, Value(load), readers);
}

} // namespace swell::lower
