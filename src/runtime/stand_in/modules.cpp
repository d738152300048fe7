// Code objects, with their kernels and variables: those that a program registers at its start, and those that it loads.

#include "runtime/stand_in/bundles.h"
#include "runtime/stand_in/runtime.h"
#include "support/error.h"
#include "support/files.h"

#include <llvm/Demangle/Demangle.h>

#include <cstring>

namespace swell::runtime {

namespace {

/// What the compiler makes for each source file.
struct FatBinary {
  uint32_t magic;
  uint32_t version;
  const void* image;
};

uint64_t addressOf(const Module& module, const std::string& name, size_t* size = nullptr) {
  const emulator::Symbol* symbol = codeObjectOf(*module.loaded.program).findSymbol(name);
  require(symbol && !symbol->isFunction, Result::NotFound);
  if (size)
    *size = symbol->size;
  return module.loaded.address + symbol->offset;
}

void load(Runtime& runtime, Module& module) {
  module.loaded = runtime.device.load(makeProgram(readImage(module.image, runtime.processor)));
  // The device's code reaches a managed variable through a pointer of that name.
  for (const auto& [name, place] : module.managedVariables)
    if (codeObjectOf(*module.loaded.program).findSymbol(name))
      runtime.device.memory.write(addressOf(module, name), std::bit_cast<std::array<uint8_t, 8>>(place));
}

/// Few programs check a launch, so one that cannot find its code gets a report rather than wrong results.
Module& moduleOf(Runtime& runtime, const Member& member) {
  try {
    if (!member.module->loaded.program)
      load(runtime, *member.module);
    return *member.module;
  } catch (const Error& error) {
    showReport(runtime, concat(llvm::demangle(member.name), ": ", error.what()));
    throw Result::NoBinaryForGpu;
  }
}

void unload(Runtime& runtime, Module* module) {
  if (runtime.modules[module].loaded.program)
    runtime.device.unload(module->loaded);
  std::erase_if(runtime.registered, [&](const auto& entry) { return entry.second->module == module; });
  std::vector<const Member*> members;
  runtime.members.forEach([&](const Member& member) {
    if (member.module == module)
      members.push_back(&member);
  });
  for (const Member* member : members)
    runtime.members.remove(member);
  runtime.modules.remove(module);
}

void registerMember(Module* module, const void* hostAddress, const char* name) {
  call([&](Runtime& runtime) {
    runtime.registered.emplace(hostAddress, runtime.members.add({&runtime.modules[module], name}));
  });
}

FunctionAttributes attributesOf(Runtime& runtime, const void* function) {
  const emulator::Kernel& kernel = *findFunction(runtime, function).kernel;
  return {.localSizeBytes = kernel.descriptor.scratchBytes,
          .maxDynamicSharedSizeBytes = int(runtime.processor.ldsBytes - kernel.descriptor.ldsBytes),
          .maxThreadsPerBlock = int(kernel.maxWorkGroupSize),
          .numRegs = int(kernel.vgprCount),
          .sharedSizeBytes = kernel.descriptor.ldsBytes};
}

} // namespace

Member& findFunction(Runtime& runtime, const void* function) {
  auto registered = runtime.registered.find(function);
  require(registered != runtime.registered.end() || runtime.members.has(function), Result::InvalidDeviceFunction);
  Member& member = registered != runtime.registered.end() ? *registered->second : runtime.members[function];
  if (!member.kernel)
    member.kernel = codeObjectOf(*moduleOf(runtime, member).loaded.program).findKernel(member.name);
  require(member.kernel, Result::InvalidDeviceFunction);
  return member;
}

std::pair<uint8_t*, size_t> findVariable(Runtime& runtime, const void* symbol) {
  auto registered = runtime.registered.find(symbol);
  if (registered == runtime.registered.end()) {
    // The host's code names a managed variable by its place.
    auto managed = runtime.allocations.find(std::bit_cast<uint64_t>(symbol));
    require(managed != runtime.allocations.end() && managed->second.kind == Allocation::Kind::Managed,
            Result::InvalidSymbol);
    return {std::bit_cast<uint8_t*>(managed->first), managed->second.size};
  }
  size_t size = 0;
  uint64_t address = addressOf(moduleOf(runtime, *registered->second), registered->second->name, &size);
  return {std::bit_cast<uint8_t*>(address), size};
}

// NOLINTBEGIN(bugprone-reserved-identifier)

SWELL_HIP Module* __hipRegisterFatBinary(const FatBinary* binary) {
  Module* module = nullptr;
  call([&](Runtime& runtime) { module = runtime.modules.add({.image = at(binary).image}); });
  return module;
}

SWELL_HIP void __hipUnregisterFatBinary(Module* module) {
  call([&](Runtime& runtime) { unload(runtime, module); });
}

SWELL_HIP void __hipRegisterFunction(Module* module, const void* hostFunction, const char*, const char* name) {
  registerMember(module, hostFunction, name);
}

SWELL_HIP void __hipRegisterVar(Module* module, const void* hostVariable, const char*, const char* name) {
  registerMember(module, hostVariable, name);
}
SWELL_HIP_ALIAS(__hipRegisterSurface, __hipRegisterVar);
SWELL_HIP_ALIAS(__hipRegisterTexture, __hipRegisterVar);

SWELL_HIP void __hipRegisterManagedVar(Module* module, void** pointer, const void* initialValue, const char* name,
                                       size_t size) {
  call([&](Runtime& runtime) {
    at(pointer) = allocate(runtime, size, Allocation::Kind::Managed, 0, name);
    std::memcpy(*pointer, initialValue, size);
    runtime.modules[module].managedVariables.emplace_back(name, *pointer);
  });
}

// NOLINTEND(bugprone-reserved-identifier)

SWELL_HIP Result hipModuleLoadData(Module** handle, const void* image) {
  return call([&](Runtime& runtime) {
    require(handle && image);
    Module module{.image = image};
    try {
      load(runtime, module);
    } catch (const Error& error) {
      showWarning(concat("cannot load a module: ", error.what()));
      throw Result::InvalidImage;
    }
    *handle = runtime.modules.add(std::move(module));
  });
}
SWELL_HIP_ALIAS(hipModuleLoadDataEx, hipModuleLoadData);
SWELL_HIP_ALIAS(hipModuleLoadFatBinary, hipModuleLoadData);

SWELL_HIP Result hipModuleLoad(Module** handle, const char* path) {
  std::string image;
  Result result = call([&](Runtime&) {
    try {
      image = readFile(&at(path));
    } catch (const Error&) {
      throw Result::FileNotFound;
    }
  });
  return result == Result::Success ? hipModuleLoadData(handle, image.c_str()) : result;
}

SWELL_HIP Result hipModuleUnload(Module* module) {
  return call([&](Runtime& runtime) { unload(runtime, module); });
}

SWELL_HIP Result hipModuleGetFunction(Member** function, Module* module, const char* name) {
  return call([&](Runtime& runtime) {
    const emulator::Kernel* kernel = codeObjectOf(*runtime.modules[module].loaded.program).findKernel(&at(name));
    require(kernel, Result::NotFound);
    at(function) = runtime.members.add({module, name, kernel});
  });
}

SWELL_HIP Result hipModuleGetGlobal(void** address, size_t* size, Module* module, const char* name) {
  return call([&](Runtime& runtime) {
    uint64_t found = addressOf(runtime.modules[module], &at(name), size);
    if (address)
      *address = std::bit_cast<void*>(found);
  });
}

SWELL_HIP Result hipGetFuncBySymbol(Member** function, const void* symbol) {
  return call([&](Runtime& runtime) { at(function) = &findFunction(runtime, symbol); });
}

SWELL_HIP const char* hipKernelNameRef(const void* function) {
  const char* name = nullptr;
  call([&](Runtime& runtime) { name = findFunction(runtime, function).name.c_str(); });
  return name;
}
SWELL_HIP_ALIAS(hipKernelNameRefByPtr, hipKernelNameRef);

SWELL_HIP Result hipGetSymbolAddress(void** address, const void* symbol) {
  return call([&](Runtime& runtime) { at(address) = findVariable(runtime, symbol).first; });
}

SWELL_HIP Result hipGetSymbolSize(size_t* size, const void* symbol) {
  return call([&](Runtime& runtime) { at(size) = findVariable(runtime, symbol).second; });
}

SWELL_HIP Result hipFuncGetAttributes(FunctionAttributes* attributes, const void* function) {
  return call([&](Runtime& runtime) { at(attributes) = attributesOf(runtime, function); });
}

SWELL_HIP Result hipFuncGetAttribute(int* value, unsigned attribute, const void* function) {
  return call([&](Runtime& runtime) {
    FunctionAttributes all = attributesOf(runtime, function);
    const int values[] = {all.maxThreadsPerBlock,
                          int(all.sharedSizeBytes),
                          int(all.constSizeBytes),
                          int(all.localSizeBytes),
                          all.numRegs,
                          all.ptxVersion,
                          all.binaryVersion,
                          all.cacheModeCA,
                          all.maxDynamicSharedSizeBytes,
                          all.preferredShmemCarveout};
    require(attribute < std::size(values));
    at(value) = values[attribute];
  });
}

/// These settings are hints, which AMD's GPUs ignore too.
SWELL_HIP Result hipFuncSetAttribute(const void* function) {
  return call([&](Runtime& runtime) { findFunction(runtime, function); });
}
SWELL_HIP_ALIAS(hipFuncSetCacheConfig, hipFuncSetAttribute);
SWELL_HIP_ALIAS(hipFuncSetSharedMemConfig, hipFuncSetAttribute);

} // namespace swell::runtime
