// Running a launch, and comparing what it left with what was expected.

#include "emulator/launch.h"

#include "support/error.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace swell::emulator {

namespace {

using Kind = LaunchArgument::Kind;

uint64_t placeBuffer(const LaunchArgument& argument, size_t index, Memory& memory) {
  uint64_t address = argument.address ? *argument.address : memory.reserve(argument.bytes.size());
  memory.map(address, argument.bytes.size(), concat("argument ", index));
  memory.write(address, argument.bytes);
  return address;
}

uint32_t placeLocal(const LaunchArgument& argument, const KernelArgument& slot, const Kernel& kernel,
                    Dispatch& dispatch) {
  uint32_t fixed = kernel.descriptor.ldsBytes;
  uint64_t start = llvm::alignTo(uint64_t(fixed) + dispatch.dynamicLdsBytes, std::max(slot.pointeeAlignment, 1u));
  dispatch.dynamicLdsBytes = uint32_t(std::min<uint64_t>(start + argument.localBytes - fixed, INT32_MAX));
  return uint32_t(start);
}

std::vector<uint8_t> bytesOf(const auto& words) {
  const auto* first = reinterpret_cast<const uint8_t*>(words.data());
  return {first, first + std::span(words).size_bytes()};
}

std::vector<const KernelArgument*> explicitArguments(const Kernel& kernel) {
  std::vector<const KernelArgument*> slots;
  for (const KernelArgument& slot : kernel.arguments)
    if (!slot.isHidden())
      slots.push_back(&slot);
  return slots;
}

void placeContents(std::span<const MemoryContents> list, Memory& memory) {
  for (const MemoryContents& contents : list) {
    memory.map(contents.address, contents.bytes.size(), concat("the memory at ", Hex{contents.address}));
    memory.write(contents.address, contents.bytes);
  }
}

/// Puts an image or a sampler in memory, and leaves a plain value in its place. Gives the address of the texels.
uint64_t placeTexture(LaunchArgument& argument, size_t index, const Kernel& kernel, Memory& memory) {
  Texture texture = argument.texture.value_or(Texture());
  if (texture.image && !texture.image->format.code(kernel.generation))
    fail("args[", index, "]: the processor lacks the image's format");
  uint64_t address = argument.address ? *argument.address
                                      : memory.reserve(argument.bytes.size() + Image::alignment) + Image::alignment;
  argument.address = address;
  if (texture.image)
    placeBuffer(argument, index, memory);
  std::vector<const KernelArgument*> slots = explicitArguments(kernel);
  std::vector<MemoryContents> descriptors;
  argument = {.bytes = describeTexture(texture, address, index < slots.size() ? slots[index]->size : 0,
                                       kernel.generation, descriptors)};
  placeContents(descriptors, memory);
  return address;
}

/// A shader's arguments fill its SGPRs from s0.
BoundLaunch bindRegisters(const Launch& launch, const BufferPlacer& place) {
  BoundLaunch bound{launch.dispatch, std::vector<uint64_t>(launch.arguments.size())};
  auto input = std::make_shared<ShaderInput>(*launch.dispatch.shader);
  for (auto [index, argument] : llvm::enumerate(launch.arguments)) {
    if (argument.kind == Kind::Local)
      fail("args[", index, "]: a shader takes no local");
    if (argument.kind == Kind::Buffer)
      bound.addresses[index] = place(argument, index);
    std::vector<uint8_t> bytes =
        argument.kind == Kind::Buffer ? bytesOf(std::array{bound.addresses[index]}) : argument.bytes;
    size_t first = input->sgprs.size();
    input->sgprs.resize(first + llvm::divideCeil(bytes.size(), 4));
    std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(input->sgprs.data() + first));
  }
  bound.dispatch.shader = std::move(input);
  return bound;
}

/// The gap from a finite value to its neighbour away from zero, or towards zero from the largest.
double unitInLastPlace(ElementType type, uint64_t bits) {
  double next = floatValue(type, bits + 1);
  return std::abs((std::isinf(next) ? floatValue(type, bits - 1) : next) - floatValue(type, bits));
}

bool matches(const Expectation& expectation, uint64_t actualBits, uint64_t expectedBits) {
  ElementType type = expectation.type;
  if (actualBits == expectedBits)
    return true;
  if (!isFloat(type)) {
    bool isBelow = isSigned(type) ? int64_t(actualBits) < int64_t(expectedBits) : actualBits < expectedBits;
    return double(isBelow ? expectedBits - actualBits : actualBits - expectedBits) <= expectation.absoluteTolerance;
  }
  double actual = floatValue(type, actualBits);
  double expected = floatValue(type, expectedBits);
  if (std::isnan(actual) || std::isnan(expected))
    return std::isnan(actual) && std::isnan(expected);
  if (expectation.exact || std::isinf(expected))
    return false;
  double tolerance = expectation.ulps * unitInLastPlace(type, expectedBits) + expectation.absoluteTolerance +
                     expectation.relativeTolerance * std::abs(expected);
  return std::abs(actual - expected) <= tolerance;
}

} // namespace

const Kernel& kernelOf(const CodeObject& object, const Launch& launch) {
  if (const Kernel* kernel = object.findKernel(launch.kernel))
    return *kernel;
  std::string known;
  for (const Kernel& kernel : object.kernels)
    append(known, known.empty() ? "" : ", ", kernel.name);
  fail("kernel: the code object has no kernel '", launch.kernel, "'; it has ", known.empty() ? "none" : known);
}

BoundLaunch bindArguments(const Launch& launch, const Kernel& kernel, Memory& memory) {
  auto hasTexture = [](const LaunchArgument& argument) { return argument.texture.has_value(); };
  if (auto found = llvm::find_if(launch.arguments, hasTexture); found != launch.arguments.end()) {
    size_t index = found - launch.arguments.begin();
    Launch plainer = launch;
    uint64_t address = placeTexture(plainer.arguments[index], index, kernel, memory);
    BoundLaunch bound = bindArguments(plainer, kernel, memory);
    bound.addresses[index] = address;
    return bound;
  }
  placeContents(launch.memory, memory);
  return bindArguments(launch, kernel, [&](const LaunchArgument& argument, size_t index) {
    return placeBuffer(argument, index, memory);
  });
}

BoundLaunch bindArguments(const Launch& launch, const Kernel& kernel, const BufferPlacer& place) {
  if (launch.dispatch.shader)
    return bindRegisters(launch, place);
  if (kernel.shader)
    fail(kernel.name, " is a shader: give it the field 'shader' in place of a grid");
  std::vector<const KernelArgument*> slots = explicitArguments(kernel);
  if (slots.size() != launch.arguments.size())
    fail("args: ", kernel.name, " takes ", slots.size(), " arguments, not ", launch.arguments.size());

  BoundLaunch bound{launch.dispatch, std::vector<uint64_t>(slots.size())};
  std::vector<uint8_t>& kernarg = bound.dispatch.arguments;
  kernarg.assign(kernel.kernargBytes, 0);
  for (size_t index = 0; index < slots.size(); ++index) {
    const LaunchArgument& argument = launch.arguments[index];
    const KernelArgument& slot = *slots[index];
    if (argument.texture)
      fail("args[", index, "]: only the emulator takes images and samplers from a launch file");
    if (argument.kind == Kind::Value) {
      if (argument.bytes.size() > slot.size)
        fail("args[", index, "]: ", argument.bytes.size(), " bytes, but the kernel takes ", slot.size);
      std::ranges::copy(argument.bytes, kernarg.begin() + slot.offset);
      continue;
    }
    bool isBuffer = argument.kind == Kind::Buffer;
    if (slot.size != (isBuffer ? 8 : 4))
      fail("args[", index, "]: the kernel takes a ", slot.kind, " of ", slot.size, " bytes, not a ",
           isBuffer ? "buffer" : "local");
    bound.addresses[index] = isBuffer ? place(argument, index) : placeLocal(argument, slot, kernel, bound.dispatch);
    uint64_t pointer = bound.addresses[index] + argument.offset;
    std::memcpy(&kernarg[slot.offset], &pointer, slot.size);
  }
  return bound;
}

std::vector<uint8_t> describeTexture(Texture texture, uint64_t address, size_t bytes, Generation generation,
                                     std::vector<MemoryContents>& memory) {
  if (texture.image)
    texture.image->address = address;
  if (std::vector<uint32_t> words = texture.inRegisters(generation); !bytes || bytes == 4 * words.size())
    return bytesOf(words);
  memory.push_back({address - Image::alignment, bytesOf(texture.inMemory(generation))});
  return bytesOf(std::array{memory.back().address});
}

void setVariables(const Launch& launch, const LoadedProgram& loaded, Memory& memory) {
  for (const Variable& variable : launch.variables) {
    const Symbol* symbol = codeObjectOf(*loaded.program).findSymbol(variable.name);
    if (!symbol || symbol->isFunction)
      fail("variables: the code object has no variable '", variable.name, "'");
    if (variable.bytes.size() > symbol->size)
      fail("variables: ", variable.bytes.size(), " bytes, but '", variable.name, "' has ", symbol->size);
    memory.write(loaded.address + symbol->offset, variable.bytes);
  }
}

LaunchResult runLaunch(const std::shared_ptr<Program>& program, const Launch& launch, const Options& options) {
  const Kernel& kernel = kernelOf(codeObjectOf(*program), launch);
  Device device;
  LoadedProgram loaded = device.load(program);
  setVariables(launch, loaded, device.memory);
  BoundLaunch bound = bindArguments(launch, kernel, device.memory);
  LaunchResult result{device.run(loaded, kernel, bound.dispatch, options)};
  result.buffers.resize(launch.arguments.size());
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    if (launch.arguments[index].kind != Kind::Buffer)
      continue;
    result.buffers[index].resize(launch.arguments[index].bytes.size());
    device.memory.read(bound.addresses[index], result.buffers[index]);
  }
  return result;
}

std::optional<std::string> findMismatch(const Expectation& expectation, std::span<const uint8_t> buffer) {
  if (buffer.size() < expectation.bytes.size())
    return concat("argument ", expectation.argument, " has only ", buffer.size(), " bytes");
  ElementType type = expectation.type;
  for (size_t index = 0; index < expectation.bytes.size() / sizeOf(type); ++index) {
    uint64_t actual = elementAt(buffer, type, index);
    uint64_t expected = elementAt(expectation.bytes, type, index);
    if (!matches(expectation, actual, expected) && !std::ranges::binary_search(expectation.skipped, index))
      return concat("argument ", expectation.argument, '[', index, "] is ", formatElement(type, actual), ", not ",
                    formatElement(type, expected));
  }
  return std::nullopt;
}

} // namespace swell::emulator
