// LLVM has an image intrinsic for each instruction and dimension. This reads both from the name, and lays out the
// operands and results in dwords, as "ir/images.h" describes.

#include "import/images.h"

#include "ir/images.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/forms.h"
#include "target/isa/graphics.h"

#include <llvm/ADT/StringRef.h>

namespace swell::import {
namespace {

using namespace ir;
using target::Feature;
using target::Flag;
using target::Generation;
using target::ImageDimension;
using target::ImageTrait;
using target::Opcode;
using Values = llvm::SmallVector<Value, 16>;

/// By `ImageDimension`.
constexpr std::string_view dimensionNames[] = {"1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"};

/// The intrinsics that are not named as their opcodes are.
constexpr std::pair<std::string_view, std::string_view> otherNames[] = {
    {"image_getresinfo", "image_get_resinfo"},
    {"image_getlod", "image_get_lod"},
    {"image_atomic_min_flt", "image_atomic_fmin"},
    {"image_atomic_max_flt", "image_atomic_fmax"},
};

class ImageImporter {
public:
  ImageImporter(Builder& builder, std::string_view name, Operands operands)
      : builder(builder), function(builder.function), subtarget(function.subtarget), name(name), rest(operands),
        sampler(builder.undef(i32)), data(sampler) {}

  llvm::SmallVector<Value, 2> run(std::span<const Type> resultTypes) {
    if (name == "llvm.amdgcn.image.bvh.intersect.ray")
      return {importRay()};
    if (name.ends_with(".intersect.ray"))
      return importMovingRay(resultTypes);
    readName();
    const target::OpcodeInfo& details = target::info(form.opcode);
    const Operands written = take(!details.writesMemory() ? 0 : form.opcode == Opcode::image_atomic_cmpswap ? 2 : 1);
    const Type type = !written.empty() ? builder.type(written[0]) : resultTypes.empty() ? f32 : resultTypes[0];
    if (details.has(Flag::Atomic))
      packAtomicData(written);
    else
      chooseChannels(type);
    if (details.has(Flag::Store))
      packTexel(written[0]);
    packAddress();
    readControls(resultTypes.size() > 1);

    const Value registers = emit(
        details.has(Flag::Store) ? voidType : Type::tuple(imageDataDwords(subtarget, form.opcode, form.modifiers())));
    if (resultTypes.empty())
      return {};
    if (details.has(Flag::Atomic))
      return {builder.bitcast(type, firstDwords(registers, type.dwords()))};
    llvm::SmallVector<Value, 2> results{unpackTexel(registers, type)};
    if (resultTypes.size() > 1)
      results.push_back(reportsFailure() ? builder.extract(registers, builder.type(registers).lanes() - 1)
                                         : builder.int32(0));
    return results;
  }

private:
  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... how) const {
    fail(name, how..., " is not supported on ", subtarget.processor->name);
  }

  Operands take(unsigned count) { return std::exchange(rest, rest.subspan(count)).first(count); }
  Value next() { return take(1)[0]; }
  uint64_t nextConstant() { return function.constantBits(next()).value_or(0); }
  bool has(ImageTrait trait) const { return target::has(form.opcode, trait); }
  bool reportsFailure() const { return form.texelFail || form.controls.lodWarning; }
  bool packsTexels() const { return form.controls.d16 && !subtarget.has(Feature::UnpackedD16); }

  void chooseOpcode(std::string_view opcodeName) {
    form.opcode = target::findOpcode(opcodeName).value_or(Opcode::invalid);
    if (!hasOpcode(subtarget, form.opcode))
      refuse();
  }

  void readName() {
    llvm::StringRef words = llvm::StringRef(name).drop_front(std::string_view("llvm.amdgcn.").size());
    onlyPrefetches = words.consume_back(".nortn");
    auto [stem, suffix] = words.rsplit('.');
    const auto* found = std::ranges::find(dimensionNames, std::string_view(suffix));
    if (found == std::end(dimensionNames))
      refuse();
    dimension = ImageDimension(found - dimensionNames);
    std::string opcodeName = stem.str();
    std::ranges::replace(opcodeName, '.', '_');
    for (auto [intrinsic, opcode] : otherNames)
      if (opcodeName == intrinsic)
        opcodeName = opcode;
    chooseOpcode(opcodeName);

    using enum ImageDimension;
    if (subtarget.generation >= Generation::Gfx10)
      form.controls.dimension = dimension;
    else
      form.controls.array = dimension >= Cube && dimension != Multisampled;
  }

  /// The dwords of one value, or of 16-bit ones in pairs.
  void appendDwords(Values& dwords, Operands values) {
    for (size_t index = 0; index < values.size(); ++index) {
      const Type type = builder.type(values[index]);
      if (type.bits() == 16) {
        const Value low = values[index];
        const Value high = ++index < values.size() ? values[index] : builder.undef(type);
        dwords.push_back(function.op(high) == Op::Undef ? builder.resize(i32, builder.bitcast(i16, low), Op::AnyExt)
                                                        : builder.bitcast(i32, builder.buildVector({low, high})));
        continue;
      }
      for (unsigned dword = 0; dword < type.dwords(); ++dword)
        dwords.push_back(builder.dword(values[index], dword));
    }
  }

  Values elementsOf(Value vector) {
    Values elements;
    for (unsigned lane = 0; lane < builder.type(vector).lanes(); ++lane)
      elements.push_back(builder.extract(vector, lane));
    return elements;
  }

  Value firstDwords(Value tuple, unsigned count) {
    return builder.buildVector(std::span<const Value>(elementsOf(tuple)).first(count));
  }

  void packAtomicData(Operands written) {
    const Type type = builder.type(written[0]);
    if (type.bits() != 32 && type.bits() != 64)
      refuse(" of type ", type);
    Values dwords;
    appendDwords(dwords, written);
    form.controls.dmask = lowBitMask(dwords.size());
    data = builder.buildVector(dwords);
  }

  void chooseChannels(Type type) {
    form.controls.dmask = nextConstant();
    form.controls.d16 = type.elementBits() == 16;
    if (form.controls.d16 ? !has(ImageTrait::D16) || subtarget.generation < Generation::Gfx8 : type.elementBits() != 32)
      refuse(" of type ", type);
    if (has(ImageTrait::Gathers) && !std::has_single_bit<unsigned>(form.controls.dmask))
      fail("the dmask of ", name, " must choose one channel");
    // A load of no channel gives nothing but its status, and the hardware needs one for that.
    givesNothing = !form.controls.dmask;
    if ((givesNothing || onlyPrefetches) && !target::info(form.opcode).writesMemory())
      form.controls.dmask = 1;
  }

  void packTexel(Value texel) {
    Values channels = elementsOf(texel);
    channels.resize(std::max(std::popcount<unsigned>(form.controls.dmask), 1),
                    builder.undef(builder.type(channels[0])));
    Values dwords;
    for (size_t first = 0, step = packsTexels() ? 2 : 1; first < channels.size(); first += step)
      appendDwords(dwords, std::span<const Value>(channels).subspan(first, std::min(step, channels.size() - first)));
    data = builder.buildVector(dwords);
  }

  Value unpackTexel(Value registers, Type type) {
    const unsigned present = has(ImageTrait::Gathers) ? 4 : std::popcount<unsigned>(form.controls.dmask);
    const Type element = type.element();
    Values channels(type.lanes(), builder.undef(element));
    for (unsigned lane = 0; lane < std::min(present, type.lanes()) && !givesNothing; ++lane) {
      const Value dword = builder.extract(registers, packsTexels() ? lane / 2 : lane);
      channels[lane] = form.controls.d16
                           ? builder.extract(builder.bitcast(element.withLanes(2), dword), packsTexels() ? lane % 2 : 0)
                           : builder.bitcast(element, dword);
    }
    return builder.buildVector(channels);
  }

  void packAddress() {
    for (ImageTrait part : {ImageTrait::Offset, ImageTrait::Bias, ImageTrait::Compare})
      appendDwords(address, take(has(part)));
    const unsigned gradients = has(ImageTrait::Gradients) ? gradientCount(dimension) : 0;
    const Operands horizontal = take(gradients);
    const Operands vertical = take(gradients);
    const Operands position =
        take((has(ImageTrait::Position) ? coordinateCount(dimension) : 0) + has(ImageTrait::Level));
    auto isNarrow = [&](Operands values) { return !values.empty() && builder.type(values[0]).bits() == 16; };
    form.controls.a16 = isNarrow(position);
    if (form.controls.a16 && subtarget.generation < Generation::Gfx9)
      refuse(" with 16-bit coordinates");
    if (isNarrow(horizontal) && subtarget.generation >= Generation::Gfx10)
      chooseOpcode(concat(nameOf(form.opcode), "_g16"));
    if (gradients && isNarrow(horizontal) != packsGradients(subtarget, form.opcode, form.controls))
      refuse(" with gradients and coordinates of different sizes");
    for (Operands part : {horizontal, vertical, position})
      appendDwords(address, part);
  }

  void readControls(bool returnsStatus) {
    resource = next();
    const bool samples = target::info(form.opcode).sources[target::slot::sampler].isPresent();
    if (samples)
      sampler = next();
    if (builder.type(resource) != Type::tuple(8) || (samples && builder.type(sampler) != Type::tuple(4)))
      refuse(" with such a resource or sampler");
    // Without a sampler there is nothing to normalise, but the instruction must say so if it can.
    form.controls.unnormalized = samples ? nextConstant()
                                         : subtarget.generation < Generation::Gfx12 ||
                                               formatOf(subtarget, form.opcode) == target::Format::Vsample;
    const uint64_t failureControls = nextConstant();
    form.texelFail = failureControls & 1;
    form.controls.lodWarning = failureControls >> 1;
    if (failureControls > 3 || (failureControls && !returnsStatus) ||
        (form.texelFail && subtarget.has(Feature::UnifiedRegisterFile)))
      refuse(" with the texture fail control ", failureControls);
    // Without a sampler there is no level of detail to warn of, and gfx12 has no field to ask.
    if (!samples && !form.controls.unnormalized)
      form.controls.lodWarning = false;
    auxiliary = next();
  }

  Value importRay() {
    const Value node = next();
    chooseOpcode(builder.type(node) == i64 ? "image_bvh64_intersect_ray" : "image_bvh_intersect_ray");
    appendDwords(address, {node, next()});
    auto vector = [&] { return Values(llvm::ArrayRef(elementsOf(next())).take_front(3)); };
    appendDwords(address, vector());
    const Values direction = vector();
    const Values inverse = vector();
    const bool isNarrow = builder.type(direction[0]).bits() == 16;
    if (isNarrow && subtarget.generation >= Generation::Gfx11)
      appendDwords(address, {direction[0], inverse[0], direction[1], inverse[1], direction[2], inverse[2]});
    else
      appendDwords(address, {direction[0], direction[1], direction[2], inverse[0], inverse[1], inverse[2]});
    form.controls = rayControls(subtarget, isNarrow);
    resource = next();
    auxiliary = builder.int32(0);
    return emit(Type::tuple(4));
  }

  /// The results are what the nodes hold, and the ray's new origin and direction. One tuple stands for them all.
  llvm::SmallVector<Value, 2> importMovingRay(std::span<const Type> resultTypes) {
    chooseOpcode(name.ends_with("bvh8.intersect.ray") ? "image_bvh8_intersect_ray" : "image_bvh_dual_intersect_ray");
    appendDwords(address, take(2));
    address.push_back(builder.zext(i32, next()));
    appendDwords(address, take(3));
    form.controls = rayControls(subtarget, false);
    resource = next();
    auxiliary = builder.int32(0);
    const auto& parts = target::info(form.opcode).results;
    const Values dwords = elementsOf(emit(Type::tuple(parts[0].dwords + parts[1].dwords)));
    llvm::SmallVector<Value, 2> results;
    for (std::span<const Value> left = dwords; Type type : resultTypes) {
      results.push_back(builder.bitcast(type, builder.buildVector(left.first(type.dwords()))));
      left = left.subspan(type.dwords());
    }
    return results;
  }

  Value emit(Type type) {
    const target::OpcodeInfo& details = target::info(form.opcode);
    const Intrinsic kind = details.has(Flag::Atomic)      ? Intrinsic::image_atomic
                           : details.has(Flag::Store)     ? Intrinsic::image_store
                           : details.has(Flag::CrossLane) ? Intrinsic::image_sample
                                                          : Intrinsic::image_load;
    Instruction prototype(Op::Intrinsic, type, 0, uint64_t(kind));
    constexpr uint64_t volatileBit = uint64_t(1) << 31;
    if (function.constantBits(auxiliary).value_or(0) & volatileBit || onlyPrefetches)
      prototype.memory.flags |= access::Volatile;
    Values operands{form.asConstant(function), auxiliary, resource, sampler, data};
    operands.append(address);
    return builder.append(prototype, operands);
  }

  Builder& builder;
  Function& function;
  const target::Subtarget& subtarget;
  std::string_view name;
  Operands rest; ///< of the call's operands
  ImageForm form;
  ImageDimension dimension{};
  bool givesNothing = false;   ///< the call asks for no channel
  bool onlyPrefetches = false; ///< a sample without a result; it gets one channel that nothing reads
  Value auxiliary, resource, sampler, data;
  Values address;
};

} // namespace

llvm::SmallVector<Value, 2> importImageIntrinsic(Builder& builder, std::string_view name, Operands operands,
                                                 std::span<const Type> resultTypes) {
  return ImageImporter(builder, name, operands).run(resultTypes);
}

} // namespace swell::import
