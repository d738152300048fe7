// Image instructions and formatted buffer accesses: how their operands lie in registers.

#include "emulator/graphics/texture_unit.h"
#include "emulator/semantics/address_spaces.h"
#include "emulator/semantics/buffer_resource.h"
#include "emulator/semantics/packed_bits.h"
#include "emulator/semantics/semantics.h"
#include "target/encoding/graphics.h"

#include <llvm/ADT/StringRef.h>

#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

using Kind = ImageOperation::Kind;

/// The registers that hold up to four channels.
class DataRegisters {
public:
  DataRegisters(Wave& wave, const Step& step, unsigned count, bool isD16)
      : wave(wave), count(count), isD16(isD16), stride(isD16 && !wave.chip.has(Trait::UnpackedD16) ? 16 : 32),
        start(step.has(Flag::HighHalf) ? 16 : 0),
        keepsOtherHalf(step.isBuffer() && count == 1 && stride == 16 && !wave.run.object.mayUseSramEcc &&
                       wave.chip.generation >= Generation::Gfx9) {
    Operand operand = step.info->writesMemory() ? step.sources[slot::data] : step.results[0];
    if (count * stride > 32 * operand.dwords)
      report(Status::Unsupported, "the instruction's data are larger than its operand");
    registers = &wave.vector(operand.code);
  }

  Texel read(unsigned lane, TexelFormat format) const {
    Texel values{};
    for (unsigned index = 0; index < count; ++index)
      values[index] =
          isD16 ? format.widen(readBits(registers, lane, start + index * stride, 16)) : registers[index][lane];
    return values;
  }

  /// The dword that `tfe` and `lwe` add is written only on a failure, and nothing fails here [RDNA4 ISA 10.1.1].
  void write(unsigned lane, const Texel& values, TexelFormat format) const {
    for (unsigned dword = 0; isD16 && !keepsOtherHalf && 32 * dword < count * stride; ++dword)
      wave.run.garbage.fill(&registers[dword][lane], 4);
    for (unsigned index = 0; index < count; ++index)
      writeBits(registers, lane, start + index * stride, isD16 ? 16 : 32,
                isD16 ? format.narrow(values[index]) : values[index]);
  }

private:
  Wave& wave;
  Lanes* registers;
  unsigned count;
  bool isD16;
  unsigned stride;
  unsigned start;
  bool keepsOtherHalf;
};

TexelBytes loadTexel(Accessor& accessor, uint64_t address, TexelFormat format) {
  TexelBytes bytes{};
  accessor.load({Space::Global, address}, bytes.data(), format.bytes());
  return bytes;
}

void storeTexel(Accessor& accessor, uint64_t address, TexelFormat format, const Texel& stored) {
  accessor.store({Space::Global, address}, format.encode(stored).data(), format.bytes());
}

/// The range check takes or leaves a whole element [RDNA3 ISA 9.4.1].
void accessFormatted(Wave& wave, const Step& step) {
  const Modifiers& modifiers = step.modifiers;
  Generation generation = wave.chip.generation;
  BufferResource resource(wave, step.sources[slot::resource]);
  std::optional<BufferFormat> bound = BufferFormat::decode(
      wave.scalars[step.sources[slot::resource].code + 3],
      step.info->format == Format::Mtbuf ? std::optional<unsigned>(modifiers.extra) : std::nullopt, generation);
  auto [format, swizzle] = bound.value_or(BufferFormat());
  auto count = unsigned(llvm::StringRef(nameOf(step.opcode)).rsplit('_').second.size());
  DataRegisters data(wave, step, count, step.has(Flag::D16));
  auto scalarOffset = uint32_t(wave.readSource(step, slot::bufferOffset));

  Accessor accessor(wave, step);
  forEachLane(wave.exec(), [&](unsigned lane) {
    accessor.lane = lane;
    uint64_t operand = wave.readLane(step, slot::address, lane);
    uint32_t index = (modifiers.idxen ? uint32_t(operand) : 0) + (resource.addsLane ? lane : 0);
    uint32_t offset = (modifiers.offen ? uint32_t(operand >> 32 * modifiers.idxen) : 0) + modifiers.immediate;
    uint64_t address =
        resource.base + scalarOffset + (modifiers.addr64 ? operand : 0) + resource.offsetOf(index, offset);
    bool isInside =
        bound && (modifiers.addr64 || resource.isInRange(index, offset, scalarOffset, format.bytes(), modifiers.idxen));
    if (step.has(Flag::Load)) {
      Texel stored = isInside ? format.decode(loadTexel(accessor, address, format)) : Texel();
      data.write(lane, swizzle.fromMemory(stored, format), format);
    } else if (isInside) {
      Texel texel = expandStored(data.read(lane, format), (1 << count) - 1, generation);
      storeTexel(accessor, address, format, swizzle.toMemory(texel));
    }
  });
  wave.waits.issue(wave, step, {Queue::Vector});
}

/// By the name that follows `image_atomic_`: the usual name, and the type without its width.
AtomicUpdate imageAtomic(llvm::StringRef name, unsigned bits) {
  constexpr std::array<llvm::StringRef, 3> rows[] = {
      {"swap", "swap", "b"},
      {"cmpswap", "cmpswap", "b"},
      {"add", "add", "u"},
      {"sub", "sub", "u"},
      {"smin", "min", "i"},
      {"smax", "max", "i"},
      {"umin", "min", "u"},
      {"umax", "max", "u"},
      {"and", "and", "b"},
      {"or", "or", "b"},
      {"xor", "xor", "b"},
      {"inc", "inc", "u"},
      {"dec", "dec", "u"},
      {"fmin", "min", "f"},
      {"fmax", "max", "f"},
      {"add_flt", "add", "f"},
      {"fcmpswap", "cmpswap", "f"},
      {"pk_add_f16", "pk_add", "f16"},
      {"pk_add_bf16", "pk_add", "bf16"},
  };
  for (auto [own, usual, type] : rows)
    if (name == own)
      return findAtomic(usual, concat(std::string_view(type), bits));
  return nullptr;
}

std::string_view imageWordsOf(Opcode opcode) {
  return nameOf(opcode).substr(std::strlen("image_"));
}

/// One run of an image instruction.
class ImageAccess {
public:
  ImageAccess(Wave& wave, const Step& step)
      : wave(wave), step(step), accessor(wave, step), controls(controlsOf<ImageControls>(step.modifiers)),
        operation(std::any_cast<ImageOperation>(step.plan)),
        image(Image::decode(descriptor<ImageWords>(slot::resource, controls.r128 ? 4 : 8), wave.chip.generation)) {}

  void run() {
    if (operation.kind == Kind::LoadFragments && wave.chip.generation < Generation::Gfx11)
      report(Status::Unsupported, "the emulator does not model image_msaa_load before gfx11");
    if (operation.kind == Kind::Store)
      store();
    else if (operation.kind == Kind::Atomic)
      update();
    else
      read();
    bool countsAsSample = operation.hasSampler() || operation.kind == Kind::LoadFragments;
    wave.waits.issue(wave, step,
                     {countsAsSample && wave.chip.has(Trait::SplitCounters) ? Queue::Sample : Queue::Vector});
  }

private:
  template <typename Words>
  Words descriptor(unsigned slot, unsigned dwords) const {
    Words words{};
    std::copy_n(&wave.scalars[step.sources[slot].code], dwords, words.begin());
    return words;
  }

  /// Before gfx10 the resource says how many coordinates there are, and the instruction whether a layer follows.
  Dimension dimension() const {
    using enum Dimension;
    if (wave.chip.generation >= Generation::Gfx10)
      return Dimension(controls.dimension);
    constexpr Dimension plain[] = {D1, D2, D3, D2, D1, D2, D2Msaa, D2Msaa};
    constexpr Dimension layered[] = {D1Array, D2Array, D3, Cube, D1Array, D2Array, D2MsaaArray, D2MsaaArray};
    return (controls.array ? layered : plain)[size_t(image ? image->dimension : D1)];
  }

  const Lanes& addressRegister(unsigned index) const {
    OperandCode first = step.sources[slot::address].code;
    if (step.laterAddressCount)
      return wave.vector(index ? vgpr(step.laterAddresses[index - 1]) : first);
    if (first + index - code::firstVgpr >= wave.run.granted.vgprs)
      report(Status::BrokenRule, "the image's address runs past the VGPRs that the descriptor declares");
    wave.waits.checkRead(wave.chip, Operand::registers(first + index));
    return wave.vector(first + index);
  }

  /// Values of 16 bits go in pairs, and each part starts a new register. Where there are opcodes for short gradients,
  /// A16 does not shorten them [RDNA3 ISA 10.4; LLVM: lowerImage].
  ImageAddress addressOf(unsigned lane) const {
    bool hasShortGradients = operation.hasShortGradients || (controls.a16 && wave.chip.generation < Generation::Gfx10);
    unsigned halves = 0;
    AddressPart current = AddressPart::Offset;
    return ImageAddress::read(operation, dimension(), [&](AddressPart part) {
      bool isGradient = part == AddressPart::HorizontalGradient || part == AddressPart::VerticalGradient;
      bool isShort =
          isGradient ? hasShortGradients : controls.a16 && (part == AddressPart::Bias || part == AddressPart::Body);
      if (std::exchange(current, part) != part)
        halves += halves % 2;
      uint32_t value = addressRegister(halves / 2)[lane] >> halves % 2 * 16;
      halves += isShort ? 1 : 2;
      TexelFormat widened{.number = operation.hasSampler() ? NumberFormat::Float : NumberFormat::Uint};
      return isShort ? widened.widen(value) : value;
    });
  }

  /// Derivatives come from the registers of the whole quad, whether its lanes are active or not.
  void read() {
    ImageRead request{operation, image.value_or(Image()), {}, controls.dmask, controls.unnormalized != 0};
    if (operation.hasSampler())
      request.sampler = Sampler::decode(descriptor<SamplerWords>(slot::sampler, 4), wave.chip.generation);
    std::array<Texel, maxLanes> results{};
    forEachLane(image ? wave.exec() : 0, [&](unsigned lane) {
      accessor.lane = lane;
      ImageAddress address = addressOf(lane);
      if (unsigned quad = lane & ~3u; operation.derives() && request.dependsOnGradients())
        address.derive(addressOf(quad), addressOf(quad + 1), addressOf(quad + 2));
      results[lane] = request.perform(address, [&](uint64_t at) { return loadTexel(accessor, at, image->format); });
    });
    DataRegisters data(wave, step, valueCount(operation, controls.dmask), controls.d16);
    forEachLane(wave.exec(), [&](unsigned lane) { data.write(lane, results[lane], request.image.format); });
  }

  std::optional<uint64_t> locate(unsigned lane) {
    accessor.lane = lane;
    return image ? image->addressOf(addressOf(lane).place) : std::nullopt;
  }

  void store() {
    DataRegisters data(wave, step, valueCount(operation, controls.dmask), controls.d16);
    forEachLane(wave.exec(), [&](unsigned lane) {
      if (std::optional<uint64_t> address = locate(lane)) {
        Texel texel = expandStored(data.read(lane, image->format), controls.dmask, wave.chip.generation);
        storeTexel(accessor, *address, image->format, image->swizzle.toMemory(texel));
      }
    });
  }

  /// The mask counts the dwords of data.
  void update() {
    llvm::StringRef name = llvm::StringRef(imageWordsOf(step.opcode)).split('_').second;
    bool compares = name.ends_with("cmpswap");
    unsigned dwords = std::popcount(unsigned(controls.dmask)) >> compares;
    if ((dwords != 1 && dwords != 2) || !llvm::isMask_32(controls.dmask) ||
        (image && image->format.bytes() != 4 * dwords))
      report(Status::BrokenRule, "the dmask of an atomic must fit it, and its image's format [RDNA3 ISA 10.4]");
    AtomicUpdate combine = imageAtomic(name, 32 * dwords);
    Lanes* data = &wave.vector(step.sources[slot::data].code);
    forEachLane(wave.exec(), [&](unsigned lane) {
      auto operand = [&](unsigned first) {
        return data[first][lane] | (dwords > 1 ? uint64_t(data[first + 1][lane]) << 32 : 0);
      };
      uint64_t old = 0;
      if (std::optional<uint64_t> address = locate(lane)) {
        accessor.load({Space::Global, *address}, reinterpret_cast<uint8_t*>(&old), 4 * dwords);
        uint64_t updated = combine(old, operand(0), compares ? operand(dwords) : 0);
        accessor.store({Space::Global, *address}, reinterpret_cast<const uint8_t*>(&updated), 4 * dwords);
      }
      for (unsigned dword = 0; step.results[0].isPresent() && dword < dwords; ++dword)
        data[dword][lane] = uint32_t(old >> 32 * dword);
    });
  }

  Wave& wave;
  const Step& step;
  Accessor accessor;
  ImageControls controls;
  ImageOperation operation;
  std::optional<Image> image;
};

void accessImage(Wave& wave, const Step& step) {
  ImageAccess(wave, step).run();
}

Handler prepareImage(const Chip&, Step& step) {
  step.plan = ImageOperation::parse(imageWordsOf(step.opcode), '_').value_or(ImageOperation());
  return nullptr;
}

} // namespace

void addFormattedSemantics(SemanticsTable& table) {
  table.forEachOpcode([](Opcode opcode, Semantics& semantics) {
    const Properties& details = propertiesOf(opcode);
    if (details.has(Flag::Formatted))
      semantics = {accessFormatted};
    else if (details.format == Format::Mimg)
      semantics = ImageOperation::parse(imageWordsOf(opcode), '_') ? Semantics{accessImage, prepareImage} : Semantics();
  });
}

} // namespace swell::emulator
