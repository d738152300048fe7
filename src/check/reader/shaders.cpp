#include "check/reader/shaders.h"

#include "check/semantics/images.h"
#include "check/semantics/semantics.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace swell::check {
namespace {

using emulator::Stage;
using Roles = llvm::DenseMap<const llvm::Value*, Role>;

/// Empty for what is no intrinsic.
llvm::StringRef intrinsicNameOf(const llvm::Value* value) {
  auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(value);
  return call ? llvm::Intrinsic::getBaseName(call->getIntrinsicID()) : "";
}

/// Follows a value back through what only moves it.
void assign(const llvm::Value* value, Role role, Roles& roles) {
  for (std::vector pending{value}; !pending.empty();) {
    const llvm::Value* next = pending.back();
    pending.pop_back();
    if (llvm::isa<llvm::Constant>(next) || roles.lookup(next) >= role)
      continue;
    roles[next] = role;
    if (llvm::isa<llvm::PHINode, llvm::BitCastInst, llvm::FreezeInst, llvm::IntToPtrInst>(next))
      llvm::append_range(pending, llvm::cast<llvm::User>(next)->operand_values());
    else if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(next))
      pending.insert(pending.end(), {choice->getTrueValue(), choice->getFalseValue()});
    else if (intrinsicNameOf(next) == "llvm.amdgcn.readfirstlane")
      pending.push_back(llvm::cast<llvm::User>(next)->getOperand(0));
  }
}

void assignImage(const llvm::CallBase& call, const ImageIntrinsic& intrinsic, Roles& roles) {
  Role first = Role::Image;
  if (intrinsic.operation.kind == emulator::ImageOperation::Kind::Atomic)
    first = call.getType()->getPrimitiveSizeInBits() == 64 ? Role::WideAtomicImage : Role::AtomicImage;
  unsigned resource = intrinsic.resourceIndex(call.arg_size());
  assign(call.getArgOperand(resource), Role(unsigned(first) + unsigned(intrinsic.dimension)), roles);
  if (intrinsic.operation.hasSampler())
    assign(call.getArgOperand(resource + 1), Role::Sampler, roles);
}

/// The resource comes after the data, if there are any.
void assignBuffer(const llvm::CallBase& call, llvm::StringRef name, Roles& roles) {
  bool hasData = name.contains("buffer.store") || name.contains("buffer.atomic.");
  const llvm::Value* resource = call.getArgOperand(hasData + name.ends_with("cmpswap"));
  bool isStructured = name.starts_with("llvm.amdgcn.struct.");
  // Any pointer to a resource serves for plain accesses.
  if (isStructured || name.contains("tbuffer") || name.ends_with("format") || !resource->getType()->isPointerTy())
    assign(resource, isStructured ? Role::StructuredBuffer : Role::RawBuffer, roles);
  // A kernel's scalars are often sizes too, so they keep all their values.
  if (!stageOf(*call.getFunction(), {}) || name.ends_with(".lds"))
    return;
  unsigned first = hasData + name.ends_with("cmpswap") + 1 + isStructured;
  for (unsigned index : {first, first + 1}) {
    const llvm::Value* offset = call.getArgOperand(index);
    if (auto* sum = llvm::dyn_cast<llvm::AddOperator>(offset))
      offset = sum->getOperand(0);
    if (llvm::isa<llvm::Argument>(offset))
      assign(offset, Role::Offset, roles);
  }
}

bool readsAttributes(llvm::StringRef name) {
  return name == "llvm.amdgcn.lds.param.load" ||
         (name.starts_with("llvm.amdgcn.interp.") && !name.contains(".inreg.") && !name.contains(".rtz."));
}

bool derives(const llvm::Instruction& instruction) {
  std::optional<ImageIntrinsic> intrinsic = ImageIntrinsic::parse(intrinsicNameOf(&instruction));
  return intrinsic && intrinsic->operation.derives() &&
         instruction.getFunction()->getCallingConv() == llvm::CallingConv::AMDGPU_PS;
}

bool seesActiveLanes(llvm::StringRef name) {
  auto isMeant = [&](const Meaning& meaning) { return name == llvm::StringRef(meaning.name); };
  return name == "llvm.amdgcn.wqm.vote" ||
         (llvm::any_of(crossLaneMeanings(), isMeant) && !name.contains(".mbcnt.") && !name.ends_with("inverse.ballot"));
}

/// As the mode register has it: whether inputs are kept, and whether results are.
unsigned denormalBits(llvm::DenormalMode mode) {
  auto keeps = [](llvm::DenormalMode::DenormalModeKind kind) { return kind != llvm::DenormalMode::PreserveSign; };
  return keeps(mode.Input) | keeps(mode.Output) << 1;
}

} // namespace

Roles findRoles(const llvm::Function& function) {
  Roles roles;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    llvm::StringRef name = intrinsicNameOf(&instruction);
    if (!name.starts_with("llvm.amdgcn."))
      continue;
    const auto& call = llvm::cast<llvm::CallBase>(instruction);
    if (std::optional<ImageIntrinsic> intrinsic = ImageIntrinsic::parse(name))
      assignImage(call, *intrinsic, roles);
    else if (name.contains("buffer.load") || name.contains("buffer.store") || name.contains("buffer.atomic."))
      assignBuffer(call, name, roles);
    else if (readsAttributes(name))
      assign(call.getArgOperand(call.arg_size() - 1), Role::Primitives, roles);
  }
  return roles;
}

std::optional<llvm::DenseSet<const llvm::Value*>> findWholeQuadValues(const llvm::Function& function) {
  std::vector<const llvm::Value*> pending;
  bool needsHelpers = false;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    llvm::StringRef name = intrinsicNameOf(&instruction);
    bool asks = name == "llvm.amdgcn.wqm" || name == "llvm.amdgcn.strict.wqm" || derives(instruction);
    needsHelpers |= asks;
    if (asks || name == "llvm.amdgcn.softwqm")
      pending.push_back(&instruction);
  }
  if (!needsHelpers)
    return std::nullopt;
  llvm::DenseSet<const llvm::Value*> found;
  while (!pending.empty()) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(pending.back());
    pending.pop_back();
    if (instruction && found.insert(instruction).second)
      llvm::append_range(pending, instruction->operand_values());
  }
  return found;
}

std::optional<Stage> stageOf(const llvm::Function& function, const Dialect& dialect) {
  using namespace llvm::CallingConv;
  constexpr std::pair<ID, Stage> stages[] = {
      {AMDGPU_CS, Stage::Compute}, {AMDGPU_PS, Stage::Pixel}, {AMDGPU_VS, Stage::Vertex}, {AMDGPU_GS, Stage::Geometry},
      {AMDGPU_ES, Stage::Export},  {AMDGPU_HS, Stage::Hull},  {AMDGPU_LS, Stage::Local},
  };
  for (auto [convention, stage] : stages)
    if (function.getCallingConv() == convention)
      return stage;
  bool isEntered = dialect.isForPal && !function.hasLocalLinkage() && llvm::isCallableCC(function.getCallingConv());
  return isEntered ? std::optional(Stage::Function) : std::nullopt;
}

Entry entryOf(const llvm::Function& function, Stage stage) {
  Entry entry{.stage = stage,
              .isGraphicsFunction = function.getCallingConv() == llvm::CallingConv::AMDGPU_Gfx,
              .initialInputs = uint32_t(function.getFnAttributeAsParsedInteger("InitialPSInputAddr"))};
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    llvm::StringRef name = intrinsicNameOf(&instruction);
    entry.readsAttributes |= readsAttributes(name);
    entry.setsExec |= name.starts_with("llvm.amdgcn.init.exec");
    entry.exports |= name == "llvm.amdgcn.exp" || name == "llvm.amdgcn.exp.compr";
  }
  return entry;
}

AssumedState assumedStateOf(const llvm::Function& function, const Dialect& dialect) {
  auto isOn = [&](llvm::StringRef name, bool otherwise) {
    return function.hasFnAttribute(name) ? function.getFnAttribute(name).getValueAsString() == "true" : otherwise;
  };
  auto needs = [&](llvm::StringRef input) { return !function.hasFnAttribute(("amdgpu-no-" + input).str()); };
  bool isShader = stageOf(function, {}).has_value();
  std::string features =
      concat(dialect.features, ',', std::string_view(function.getFnAttribute("target-features").getValueAsString()));
  size_t last = features.rfind("+wavefrontsize");
  return {.denormals = uint8_t(denormalBits(function.getDenormalMode(llvm::APFloat::IEEEsingle())) |
                               denormalBits(function.getDenormalMode(llvm::APFloat::IEEEdouble())) << 2),
          .isIeee = isOn("amdgpu-ieee", !isShader),
          .clampsNans = isOn("amdgpu-dx10-clamp", true),
          .asksForWave64 = last != features.npos && features.substr(last).starts_with("+wavefrontsize64"),
          .hasPacket = needs("dispatch-ptr"),
          .hasQueue = needs("queue-ptr"),
          .hasArguments = needs("implicitarg-ptr") || !function.arg_empty(),
          .hasDispatchId = needs("dispatch-id"),
          .hasGroupId = {true, needs("workgroup-id-y"), needs("workgroup-id-z")}};
}

void adaptToShader(const llvm::Instruction& instruction, const llvm::DenseSet<const llvm::Value*>* wholeQuadValues,
                   Operation& operation) {
  // The numbers say which operands are there in all the lanes of a quad.
  if (operation.name.starts_with("llvm.amdgcn.interp."))
    for (const llvm::Value* operand : instruction.operand_values())
      operation.numbers.push_back(intrinsicNameOf(operand) == "llvm.amdgcn.lds.param.load");

  if (wholeQuadValues && seesActiveLanes(operation.name)) {
    operation.flags.wholeQuad = wholeQuadValues->contains(&instruction);
    operation.semantics = amongHelpers;
  }
}

} // namespace swell::check
