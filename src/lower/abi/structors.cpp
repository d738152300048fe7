// Adds the kernels `amdgcn.device.init` and `amdgcn.device.fini`, which call global constructors and destructors. It
// builds them as ordinary IR, before the call graph is made.

#include "lower/abi/structors.h"

#include "ir/builder.h"
#include "support/text.h"

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

constexpr int64_t entryBytes = 8;

Value addressOfBound(Module& module, Builder& builder, std::string name) {
  auto found = std::ranges::find(module.symbols, name, &Symbol::name);
  SymbolId id(found - module.symbols.begin());
  if (found == module.symbols.end())
    id = module.symbols.add({.name = std::move(name), .visibility = Visibility::Hidden, .space = AddressSpace::Global});
  return builder.emit(Op::GlobalAddress, i64, {}, 0, id.index);
}

/// `kind` is "init" or "fini". Destructors run from the end of their array.
void addKernel(Module& module, const target::Subtarget& subtarget, std::string_view kind) {
  std::string name = concat("amdgcn.device.", kind);
  if (std::ranges::count(module.symbols, name, &Symbol::name))
    return;
  Function& kernel = *module.functions.emplace_back(std::make_unique<Function>());
  kernel.module = &module;
  kernel.symbol = module.symbols.add({.name = std::move(name),
                                      .kind = Symbol::Kind::Function,
                                      .linkage = Linkage::Weak,
                                      .isDefined = true,
                                      .function = &kernel,
                                      .isKernel = true});
  kernel.signature.convention = CallingConvention::Kernel;
  kernel.subtarget = subtarget;
  kernel.attributes.emplace_back(concat("device-", kind), "");
  kernel.maxFlatWorkgroupSize = 1;
  kernel.callSignatures.emplace_back();

  Block entry = kernel.addBlock();
  Block loop = kernel.addBlock();
  Block exit = kernel.addBlock();
  Builder builder(kernel);
  builder.insertAtEnd(entry);
  Value first = addressOfBound(module, builder, concat("__", kind, "_array_start"));
  Value last = addressOfBound(module, builder, concat("__", kind, "_array_end"));
  bool isForward = kind == "init";
  if (!isForward)
    std::swap(first, last);
  builder.br(loop);

  builder.insertAtEnd(loop);
  Value position = builder.phi(loop, i64, {first});
  Value next = builder.ptrAdd(position, isForward ? entryBytes : -entryBytes);
  auto memory = MemoryAccess::plain(AddressSpace::Constant, entryBytes, entryBytes, access::Invariant);
  builder.emit(Op::Call, voidType, {builder.load(i64, isForward ? position : next, memory)});
  builder.condBr(builder.icmp(Predicate::Eq, next, last), exit, loop);
  kernel.addOperand(position, next);

  builder.insertAtEnd(exit);
  builder.ret();
}

} // namespace

void addStructorKernels(Module& module, const target::Subtarget& subtarget) {
  if (!module.constructors.empty())
    addKernel(module, subtarget, "init");
  if (!module.destructors.empty())
    addKernel(module, subtarget, "fini");
}

} // namespace swell::lower
