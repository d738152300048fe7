#include "check/reader/reader.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

namespace swell::check {
namespace {

constexpr unsigned mostLanes = 64;
/// What a pointer to LDS or to private memory points to, for each lane.
constexpr unsigned windowDwords = 16;
/// The distance between the lanes' data, and between the arguments.
constexpr uint64_t laneStride = 1 << 12;
constexpr uint64_t argumentStride = laneStride * mostLanes;

constexpr unsigned number(Space space) {
  return static_cast<unsigned>(space);
}

/// Builds the body of a calling kernel.
class Caller {
public:
  explicit Caller(llvm::Function& kernel)
      : builder(llvm::BasicBlock::Create(kernel.getContext(), "entry", &kernel)), kernel(kernel),
        window(llvm::FixedVectorType::get(builder.getInt32Ty(), windowDwords)),
        lane(builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_workitem_id_x, {})) {}

  void call(llvm::Function& function) {
    std::vector<llvm::Value*> arguments;
    for (const llvm::Argument& parameter : function.args())
      arguments.push_back(argumentFor(parameter));
    llvm::CallInst* call = builder.CreateCall(&function, arguments);
    call->setCallingConv(function.getCallingConv());
    call->setAttributes(function.getAttributes().removeFnAttributes(kernel.getContext()));
    uint64_t output = 0;
    if (!call->getType()->isVoidTy())
      builder.CreateStore(call, slot(kernel.getArg(1), output++, true));
    for (llvm::Value* pointer : windows)
      builder.CreateStore(builder.CreateAlignedLoad(window, pointer, llvm::Align(16)),
                          slot(kernel.getArg(1), output++, true));
    builder.CreateRetVoid();
  }

private:
  llvm::Value* slot(llvm::Value* base, uint64_t index, bool perLane) {
    llvm::Value* offset = builder.getInt32(index * argumentStride);
    if (perLane)
      offset = builder.CreateAdd(builder.CreateMul(lane, builder.getInt32(laneStride)), offset);
    return builder.CreatePtrAdd(base, offset);
  }

  llvm::Value* argumentFor(const llvm::Argument& parameter) {
    llvm::Type* type = parameter.getType();
    llvm::Value* source = slot(kernel.getArg(0), parameter.getArgNo(), !parameter.hasInRegAttr());
    llvm::Value* pointer = nullptr;
    if (type == builder.getPtrTy(number(Space::Private)))
      pointer = privateWindow(parameter);
    else if (type == builder.getPtrTy(number(Space::Local)))
      pointer = localWindow(parameter);
    else
      return builder.CreateLoad(type, source);
    builder.CreateAlignedStore(builder.CreateLoad(window, source), pointer, llvm::Align(16));
    windows.push_back(pointer);
    return pointer;
  }

  llvm::Value* privateWindow(const llvm::Argument& parameter) {
    uint64_t bytes = 4 * windowDwords;
    if (llvm::Type* pointee = parameter.getPointeeInMemoryValueType())
      bytes = std::max<uint64_t>(bytes, kernel.getDataLayout().getTypeAllocSize(pointee));
    llvm::AllocaInst* memory = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), bytes));
    memory->setAlignment(std::max(llvm::Align(16), parameter.getParamAlign().valueOrOne()));
    return memory;
  }

  llvm::Value* localWindow(const llvm::Argument& parameter) {
    llvm::Type* type = llvm::ArrayType::get(window, mostLanes);
    auto* memory = new llvm::GlobalVariable(*kernel.getParent(), type, false, llvm::GlobalValue::InternalLinkage,
                                            llvm::PoisonValue::get(type), kernel.getName() + ".lds", nullptr,
                                            llvm::GlobalValue::NotThreadLocal, number(Space::Local));
    memory->setAlignment(llvm::Align(64));
    return parameter.hasInRegAttr() ? memory : builder.CreateGEP(window, memory, lane);
  }

  llvm::IRBuilder<> builder;
  llvm::Function& kernel;
  llvm::Type* window;
  llvm::Value* lane;
  std::vector<llvm::Value*> windows;
};

} // namespace

std::string obstacleToCalling(const llvm::Function& function) {
  if (!llvm::isCallableCC(function.getCallingConv()))
    return "the checker cannot enter a function of this convention";
  for (llvm::Type* type : function.getFunctionType()->subtypes())
    if (!type->isVoidTy() &&
        (!type->isSized() || type->isScalableTy() || function.getDataLayout().getTypeAllocSize(type) > laneStride))
      return "an argument or the result is too large";
  return {};
}

llvm::Function* addCallingKernel(llvm::Function& function) {
  llvm::Module& module = *function.getParent();
  std::string name = ("swell.call." + function.getName()).str();
  if (llvm::Function* existing = module.getFunction(name))
    return existing;
  llvm::Type* pointer = llvm::PointerType::get(module.getContext(), number(Space::Global));
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), {pointer, pointer}, false);
  llvm::Function* kernel = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, name, module);
  kernel->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
  kernel->addFnAttr("amdgpu-flat-work-group-size", "1," + std::to_string(mostLanes));
  // The function expects the mode and the processor that its attributes name.
  for (const char* attribute : {"target-cpu", "target-features", "denormal-fp-math", "denormal-fp-math-f32",
                                "amdgpu-ieee", "amdgpu-dx10-clamp"})
    if (function.hasFnAttribute(attribute) &&
        !function.getFnAttribute(attribute).getValueAsString().contains("dynamic"))
      kernel->addFnAttr(function.getFnAttribute(attribute));
  Caller(*kernel).call(function);
  return kernel;
}

} // namespace swell::check
