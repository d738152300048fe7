#include "check/shader_convention.h"

#include "check/comparison.h"
#include "check/random.h"
#include "check/reference/addresses.h"
#include "check/reference/wave.h"
#include "emulator/graphics/pal_metadata.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace swell::check {
namespace {

using emulator::Stage;

constexpr unsigned nowhere = UINT32_MAX;
constexpr unsigned pixelInputCount = 16;
/// Arguments and results beyond these go through the stack.
constexpr unsigned functionVgprs = 31;
constexpr unsigned firstFunctionSgpr = 4;
constexpr unsigned functionSgprs = 30;

/// The hardware hangs unless it computes some barycentrics, and perspective ones if it is to give W. So a compiler then
/// enables the first pair [LLVM: LowerFormalArguments].
bool needsBarycentrics(uint32_t inputs) {
  constexpr uint32_t perspective = 0xf;
  constexpr uint32_t barycentrics = 0x7f;
  constexpr uint32_t positionW = 1 << 11;
  return !(inputs & barycentrics) || (!(inputs & perspective) && (inputs & positionW));
}

uint32_t usedPixelInputs(const Function& function) {
  uint32_t used = 0;
  unsigned next = 0;
  for (const Parameter& parameter : function.parameters)
    for (size_t field = 0; parameter.perLane && field < parameter.fields.size() && next < pixelInputCount; ++field)
      used |= uint32_t(parameter.isUsed) << next++;
  return used;
}

unsigned waveSizeOf(const Function& function, const emulator::Processor& processor) {
  return processor.has(emulator::Trait::Wave32) && !function.assumed.asksForWave64 ? 32 : 64;
}

emulator::Kernel assumedKernel(const Function& function, const emulator::Processor& processor) {
  const AssumedState& state = function.assumed;
  emulator::Kernel kernel = emulator::unconstrainedShader(function.entry ? function.entry->stage : Stage::Compute,
                                                          waveSizeOf(function, processor));
  kernel.descriptor.resources1 |= state.denormals << 16 | state.clampsNans << 21 | state.isIeee << 23;
  return kernel;
}

/// A kernel for PAL has no descriptor. It gets the SGPRs that its attributes do not rule out, as from LLVM.
void describeKernel(const Function& function, const emulator::Processor& processor, emulator::Kernel& kernel) {
  const AssumedState& state = function.assumed;
  emulator::KernelDescriptor& descriptor = kernel.descriptor;
  unsigned pointers = state.hasPacket | state.hasQueue << 1 | state.hasArguments << 2 | state.hasDispatchId << 3;
  unsigned groupIds = state.hasGroupId[0] | state.hasGroupId[1] << 1 | state.hasGroupId[2] << 2;
  unsigned userSgprs = 2 * std::popcount(pointers);
  if (processor.has(emulator::Erratum::UserSgprInit16) && kernel.waveSize() == 32)
    userSgprs = 16 - std::popcount(groupIds);
  descriptor.properties |= pointers << 1;
  descriptor.resources2 |= userSgprs << 1 | groupIds << 7 | 2 << 11;
  descriptor.ldsBytes = processor.ldsBytes / 2;
  kernel.shader.reset();
  kernel.kernargBytes = function.argumentBytes;
  for (const Parameter& parameter : function.parameters)
    kernel.arguments.push_back({.offset = uint32_t(parameter.offset), .size = uint32_t(parameter.bytes)});
}

uint64_t bitsAt(llvm::function_ref<uint32_t(unsigned)> registerAt, unsigned first, unsigned width) {
  uint64_t high = first % 32 + width > 32 ? registerAt(first / 32 + 1) : 0;
  return (high << 32 | registerAt(first / 32)) >> first % 32 & lowMask(width);
}

std::optional<std::string> compare(const Scalar& expected, uint64_t actual, const Type& type, unsigned width,
                                   std::string_view place, unsigned lane, const Operation& source, uint64_t& compared) {
  compared += isCheckable(expected, width);
  if (permits(expected, actual))
    return std::nullopt;
  return concat("in ", place, " of lane ", lane, "\n", describeValues(expected, actual, width, type.format),
                "\n  from: ", describe(source));
}

/// The machine's exports of one lane to each target must be the IR's, in the same order.
std::optional<std::string> findWrongExport(const Outcome& outcome, const emulator::ShaderOutput& output,
                                           uint64_t& compared) {
  std::map<std::pair<unsigned, unsigned>, std::vector<const emulator::Export*>> made;
  for (const emulator::Export& next : llvm::reverse(output.exports))
    for (unsigned lane : Lanes{next.channels ? next.lanes : 0})
      made[{next.target, lane}].push_back(&next);

  for (const Exported& expected : outcome.exports) {
    if (!expected.channels)
      continue;
    std::string target = emulator::exportTargetName(expected.target);
    std::vector<const emulator::Export*>& left = made[{expected.target, expected.lane}];
    if (left.empty() || left.back()->channels != expected.channels || left.back()->isDone != expected.isDone)
      return concat("the code does not export to ", target, " in lane ", expected.lane,
                    " as in: ", describe(*expected.source));
    const Type& type = expected.source->operands[2].type;
    for (unsigned index = 0; index < 4; ++index) {
      unsigned dword = index / type.count;
      if (!(expected.channels >> dword & 1))
        continue;
      uint64_t actual = left.back()->values[dword][expected.lane] >> index % type.count * 16 & lowMask(type.bits);
      if (auto difference = compare(expected.values[index], actual, type, type.bits, concat(target, '.', "xyzw"[index]),
                                    expected.lane, *expected.source, compared))
        return difference;
    }
    left.pop_back();
  }
  for (const auto& [place, left] : made)
    if (!left.empty())
      return concat("the code exports to ", emulator::exportTargetName(place.first), " in lane ", place.second,
                    ", and the IR does not");
  return std::nullopt;
}

} // namespace

std::optional<PalEntry> findPalEntry(const emulator::CodeObject& object, const Function& function, bool isAlone) {
  const emulator::Symbol* symbol = object.findSymbol(function.name);
  if (!symbol)
    return std::nullopt;
  PalEntry found{assumedKernel(function, *object.processor)};
  emulator::Kernel& kernel = found.kernel;
  Stage stage = kernel.shader->stage;
  auto described =
      llvm::find_if(object.kernels, [&](const emulator::Kernel& other) { return other.shader->stage == stage; });
  bool isDescribed = described != object.kernels.end();

  if (!function.entry) {
    describeKernel(function, *object.processor, kernel);
    found.assumption = "PAL's metadata does not say which SGPRs a kernel gets";
  } else if (isDescribed && isAlone &&
             (described->shader->statesWaveSize || described->waveSize() == kernel.waveSize())) {
    kernel = *described;
  } else if (stage == Stage::Pixel) {
    // A compiler leaves out the inputs that are still unused when it has simplified the shader.
    uint32_t used = usedPixelInputs(function);
    uint32_t placed = used | function.entry->initialInputs;
    kernel.shader->inputAddresses = placed | needsBarycentrics(placed);
    kernel.shader->inputEnables = used;
    if (used > 1)
      found.assumption = "the metadata describes several pixel shaders at once, so the inputs of this one are assumed";
  }
  if (isDescribed && !(described->descriptor.resources2 & 1))
    kernel.descriptor.resources2 &= ~1u;
  kernel.generation = object.processor->generation;
  emulator::placeShader(kernel, *symbol);
  return found;
}

ShaderConvention::ShaderConvention(const Function& function, const emulator::Kernel& kernel)
    : function(function), entry(*function.entry), kernel(kernel) {
  placeArguments();
  // A shader returns floats in VGPRs, and all else in SGPRs.
  for (const Field& field : entry.results)
    place(field.type, entry.stage != Stage::Function && (field.type.kind != Type::Float || field.type.bits > 32),
          resultRegisters, results);

  if (entry.stage == Stage::Function &&
      (std::max(argumentRegisters[0], resultRegisters[0]) > functionVgprs || argumentRegisters[1] > functionSgprs))
    obstacle = "the checker passes a function nothing on the stack";
  if (entry.stage == Stage::Function && !entry.isGraphicsFunction && argumentRegisters[1] > firstFunctionSgpr)
    obstacle = "the checker passes SGPRs only to shaders and amdgpu_gfx functions";
  if (std::max(argumentRegisters[0], resultRegisters[0]) >= target::maxVgprs)
    obstacle = "the arguments or the result do not fit in registers";
}

/// Pairs of 16-bit elements share a register, and all other elements have their own.
void ShaderConvention::place(const Type& type, bool isScalar, std::array<unsigned, 2>& used, Slots& slots) {
  bool has16Bits = kernel.generation >= emulator::Generation::Gfx8;
  if (type.format == Format::BFloat || (type.format == Format::Half && !has16Bits))
    obstacle = "the checker does not know how this processor passes such floats";
  unsigned stride = type.bits == 16 && has16Bits ? 16 : llvm::alignTo(type.bits, 32);
  for (unsigned element = 0; element < type.count; ++element)
    slots.push_back({isScalar, 32 * used[isScalar] + element * stride});
  used[isScalar] += llvm::divideCeil(type.count * stride, 32);
}

void ShaderConvention::placeArguments() {
  const emulator::Shader& shader = *kernel.shader;
  bool isPixel = entry.stage == Stage::Pixel;
  // Barycentrics that the shader did not ask for take two VGPRs, whatever its first argument is.
  bool isFirstForced = isPixel && (shader.inputAddresses & 1) && needsBarycentrics(shader.inputAddresses & ~1u) &&
                       !((usedPixelInputs(function) | entry.initialInputs) & 1);
  uint32_t placed = shader.inputAddresses & ~uint32_t(isFirstForced);
  argumentRegisters = {isFirstForced ? 2u : 0u, entry.stage == Stage::Function ? firstFunctionSgpr : 0};
  unsigned input = 0;
  for (const Parameter& parameter : function.parameters) {
    Slots& slots = arguments.emplace_back();
    if (parameter.indirect)
      obstacle = "the checker passes a function nothing on the stack";
    for (const Field& field : parameter.fields) {
      uint32_t bit = isPixel && parameter.perLane && input < pixelInputCount ? 1 << input++ : 0;
      size_t first = slots.size();
      if (!bit || (placed & bit))
        place(field.type, !parameter.perLane, argumentRegisters, slots);
      if (bit && !(placed & shader.inputEnables & bit)) {
        slots.resize(first);
        slots.resize(first + field.type.count, {false, nowhere});
      }
    }
  }
}

std::vector<uint64_t> ShaderConvention::fill(const Input& input, emulator::Launch& launch) const {
  unsigned lanes = input.block[0];
  auto shader = std::make_shared<emulator::ShaderInput>();
  // A shader that sets EXEC must not count on what it was.
  *shader = {.exec = entry.setsExec ? 0b110 : input.liveLanes,
             .attributes = input.attributes,
             .returnedSgprs = resultRegisters[1],
             .returnedVgprs = resultRegisters[0]};
  Random garbage(input.liveLanes);
  auto garbageWords = [&](size_t count) {
    std::vector<uint32_t> words(count);
    std::ranges::generate(words, [&] { return uint32_t(garbage.next()); });
    return words;
  };
  std::vector<uint32_t> sgprs = garbageWords(argumentRegisters[1]);
  std::generate_n(std::back_inserter(shader->vgprs), argumentRegisters[0], [&] { return garbageWords(lanes); });

  auto write = [&](Slot slot, unsigned lane, const llvm::APInt& value) {
    for (unsigned done = 0; slot.firstBit != nowhere && done < value.getBitWidth(); done += 32) {
      unsigned index = (slot.firstBit + done) / 32;
      unsigned width = std::min(32u, value.getBitWidth() - done);
      uint32_t& word = slot.isScalar ? sgprs[index] : shader->vgprs[index][lane];
      word = (word & ~(lowMask(width) << slot.firstBit % 32)) | value.extractBitsAsZExtValue(width, done)
                                                                    << slot.firstBit % 32;
    }
  };

  // The arguments' LDS lies above the shader's own variables.
  std::vector<uint64_t> ldsAddresses(arguments.size());
  uint32_t ldsTop = kernel.generation == emulator::Generation::Gfx6 ? 1 << 15 : 1 << 16;
  for (const auto& [index, parameter] : llvm::enumerate(function.parameters)) {
    const Input::Argument& argument = input.arguments[index];
    if (argument.localBytes)
      ldsAddresses[index] = ldsTop -= std::min(argument.localBytes, ldsTop);
    for (unsigned lane = 0; lane < (parameter.perLane ? lanes : 1); ++lane) {
      const Slot* slot = arguments[index].data();
      for (const auto& [type, offset] : parameter.fields) {
        llvm::APInt bits(8 * type.bytes(), argument.localBytes ? ldsAddresses[index] : 0);
        if (!argument.localBytes)
          llvm::LoadIntFromMemory(bits, &argument.bytes[lane * parameter.bytes + offset], type.bytes());
        for (unsigned element = 0; element < type.count; ++element) {
          llvm::APInt value = bits.extractBits(type.bits, element * type.bits);
          if (type.count == 1 && type.bits < 32 && parameter.extension != Extension::None)
            value = parameter.extension == Extension::Sign ? value.sext(32) : value.zext(32);
          write(*slot++, lane, value);
        }
      }
    }
  }
  const auto* first = reinterpret_cast<const uint8_t*>(sgprs.data());
  launch.arguments = {{.bytes = {first, first + 4 * sgprs.size()}}};
  launch.dispatch = {.shader = std::move(shader)};
  return ldsAddresses;
}

std::optional<std::string> ShaderConvention::findWrongResult(const Outcome& outcome,
                                                             const emulator::ShaderOutput& output,
                                                             uint64_t& compared) const {
  Lanes lanes;
  for (const Returned& returned : outcome.returns)
    lanes.mask |= uint64_t(1) << returned.lane;
  if (lanes.mask && !output.hasReturned)
    return "the code ends the wave, where the IR returns";
  if (output.hasReturned && output.exec != lanes.mask)
    return concat("the code returns with the lanes ", Hex{output.exec}, ", and the IR with ", Hex{lanes.mask});

  for (const Returned& returned : outcome.returns) {
    const Slot* slot = results.data();
    size_t position = 0;
    for (const auto& [type, offset] : entry.results) {
      for (unsigned index = 0; index < type.scalars(); slot += ++index % type.limbs() == 0, ++position) {
        const Scalar& expected = returned.values[position];
        // The IR does not say which lane's value an SGPR gets.
        auto differs = [&](const Returned& other) {
          return other.values[position].bits != expected.bits || other.values[position].unknown != expected.unknown;
        };
        if (slot->isScalar && (&returned != &outcome.returns.front() || llvm::any_of(outcome.returns, differs)))
          continue;
        unsigned first = slot->firstBit + 64 * (index % type.limbs());
        auto registerAt = [&](unsigned number) {
          return slot->isScalar ? output.sgprs[number] : output.vgprs[number][returned.lane];
        };
        if (auto difference =
                compare(expected, bitsAt(registerAt, first, type.widthAt(index)), type, type.widthAt(index),
                        concat(slot->isScalar ? 's' : 'v', first / 32), returned.lane, *returned.source, compared))
          return difference;
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> ShaderConvention::findDifference(const Outcome& outcome,
                                                            const emulator::ShaderOutput& output,
                                                            uint64_t& compared) const {
  if (auto difference = findWrongExport(outcome, output, compared))
    return difference;
  if (entry.stage == Stage::Function || !entry.results.empty())
    return findWrongResult(outcome, output, compared);
  if (output.hasReturned)
    return "the code runs off its end, though the shader returns nothing";
  // The wave keeps its place among the pixels until it says that it is done [RDNA3 ISA 14.1].
  bool mustBeDone =
      llvm::any_of(outcome.exports, std::mem_fn(&Exported::isDone)) ||
      (entry.stage == Stage::Pixel && entry.exports && outcome.returns.empty() && outcome.exports.empty());
  if (mustBeDone && llvm::none_of(output.exports, std::mem_fn(&emulator::Export::isDone)))
    return "the code ends without an export that is marked done";
  return std::nullopt;
}

} // namespace swell::check
