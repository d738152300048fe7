// Image instructions. Their sources are the slots of the encoding, followed by the later runs of a scattered address.

#include "ir/images.h"
#include "select/memory/memory.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/graphics.h"

namespace swell::select {
namespace {

using mir::Bank;
using mir::Operand;
using target::Flag;
namespace position = ir::imageOperand;

/// The piece of an address that holds a ray's origin and direction, where the instruction overwrites them.
constexpr unsigned rayPiece = 2;

/// The address, in as many pieces as the encoding can name, so that little has to be copied.
llvm::SmallVector<Operand, 13> addressPieces(Context& context, ir::Value access, Opcode opcode) {
  llvm::SmallVector<Source, 13> dwords;
  for (unsigned index = position::firstAddress; index < context.function[access].operandCount(); ++index)
    dwords.push_back(context.source(access, index));
  auto runs = addressRuns(context.subtarget, opcode, dwords.size());
  if (runs.empty())
    runs = {uint8_t(dwords.size())};
  const bool movesRay = target::info(opcode).resultCount > 1;
  if (movesRay)
    runs = {runs[0], runs[1], uint8_t(runs[2] + runs[3]), runs[4]};
  llvm::SmallVector<Operand, 13> pieces;
  llvm::ArrayRef<Source> rest = dwords;
  for (unsigned run : runs) {
    // Where tuples are aligned, so must an address of one register be.
    const bool pads = run == 1 && context.has(Feature::AlignedVectorTuples);
    const Source piece = pads ? context.join({rest[0], Operand::undefined()}) : context.join(rest.take_front(run));
    const bool isOverwritten = movesRay && pieces.size() == rayPiece;
    pieces.push_back(
        (isOverwritten ? context.forOverwriting(Bank::Vector, piece) : context.inVector(piece)).part(0, run));
    rest = rest.drop_front(run);
  }
  return pieces;
}

/// Some processors check the registers of packed data as if it were unpacked, so they must exist.
unsigned dwordsChecked(const Context& context, const ir::ImageForm& form) {
  const unsigned dwords = imageDataDwords(context.subtarget, form.opcode, form.modifiers());
  const bool gathers = has(form.opcode, target::ImageTrait::Gathers);
  if (!form.controls.d16)
    return dwords;
  if (gathers && context.has(Feature::ImageGatherD16Bug))
    return 4 + (form.texelFail || form.controls.lodWarning);
  const bool stores = target::info(form.opcode).has(Flag::Store);
  return stores && context.has(Feature::ImageStoreD16Bug)
             ? std::max<unsigned>(std::popcount<unsigned>(form.controls.dmask), 1)
             : dwords;
}

/// What a load's registers hold beforehand. A fetch that fails writes only the status, and one that works all but that.
Source beforeFetch(Context& context, unsigned dwords, unsigned status) {
  const Source zero = Source::constant(0);
  llvm::SmallVector<Source, 5> initial(dwords, context.has(Feature::StrictTexelFail) ? zero : Operand::undefined());
  initial[status] = zero;
  return context.join(initial);
}

} // namespace

void Memory::selectImage(ir::Value access) {
  const ir::Function& function = context.function;
  const ir::ImageForm form = ir::ImageForm::of(function, access);
  const target::OpcodeInfo& info = target::info(form.opcode);
  const ir::Type type = function.type(access);
  const unsigned dwords = dwordsChecked(context, form);
  const bool returns = info.has(Flag::Load) || (info.has(Flag::Atomic) && context.useCount(access));
  const AccessKind kind = info.has(Flag::Atomic)  ? AccessKind::SilentAtomic
                          : info.has(Flag::Store) ? AccessKind::Store
                                                  : AccessKind::Load;

  const auto address = addressPieces(context, access, form.opcode);
  llvm::SmallVector<Operand, 8> sources(target::slot::sampler + 1);
  sources[target::slot::address] = address[0];
  sources.append(address.begin() + 1, address.end());
  for (auto [slot, index] :
       {std::pair(target::slot::resource, position::resource), {target::slot::sampler, position::sampler}}) {
    if (function[function.operand(access, index)].divergent)
      internalError("an image access with a divergent resource or sampler has no waterfall loop");
    if (info.sources[slot].isPresent())
      sources[slot] = context.inScalar(context.source(access, index));
  }

  Operand result = returns ? context.machine.newValue(Bank::Vector, dwords) : Operand();
  if (info.writesMemory()) {
    Source data = context.source(access, position::data);
    if (data.dwords() < dwords)
      data = context.join({data, Operand::undefined(dwords - data.dwords())});
    sources[target::slot::data] = returns ? context.forOverwriting(Bank::Vector, data) : context.inVector(data);
    result = result.tiedTo(target::slot::data);
  }
  const bool reportsFailure = form.texelFail || form.controls.lodWarning;
  if (reportsFailure) {
    result = result.tiedTo(sources.size());
    sources.push_back(context.forOverwriting(Bank::Vector, beforeFetch(context, dwords, type.dwords() - 1)));
  }

  const uint64_t auxiliary = context.immediate(access, position::auxiliary);
  target::Modifiers modifiers = form.modifiers();
  // An atomic's result says whether it asks for the old value.
  modifiers.cachePolicy = auxiliaryPolicy(auxiliary, kind) & ~(info.has(Flag::Atomic) ? target::cache::glc : 0);
  if (kind == AccessKind::Store)
    model.emitBeforeStore(modifiers.cachePolicy);
  llvm::SmallVector<Operand, 2> results(returns, result);
  if (info.resultCount > 1)
    results.push_back(
        context.machine.newValue(Bank::Vector, info.results[1].dwords).tiedTo(target::slot::sampler + rayPiece));
  mir::Instruction& instruction = context.append(form.opcode, results, sources);
  instruction.implicitSources = reportsFailure;
  instruction.modifiers = modifiers;
  instruction.ordered = !info.has(Flag::Store) && function[access].hasSideEffects();
  const bool isQuery = form.opcode == Opcode::image_get_resinfo || form.opcode == Opcode::image_get_lod;
  instruction.footprint = isQuery ? &ir::invariantMemory
                                  : context.machine.keep({.spaces = ir::spaces::global, .writes = info.writesMemory()});
  emitAfterIntrinsic(auxiliary, instruction, kind);
  if (results.size() > 1)
    context.define(access, context.join({result, context.machine.whole(results[1].value())}));
  else if (returns)
    context.define(access, result.part(0, type.dwords()));
}

} // namespace swell::select
