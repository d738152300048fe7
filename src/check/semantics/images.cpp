// Images and formatted buffers. The IR leaves their meaning to the hardware, so the emulator's texture unit gives it.

#include "check/semantics/images.h"

#include "check/semantics/atomics.h"
#include "check/semantics/buffers.h"
#include "check/semantics/semantics.h"
#include "emulator/report.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::check {
namespace {

using emulator::Texel;
using emulator::TexelBytes;
using emulator::TexelFormat;
using Kind = emulator::ImageOperation::Kind;

/// The texture unit reports what it does not model.
template <Semantics Rule>
void modelled(Wave& wave, const Operation& operation) {
  try {
    Rule(wave, operation);
  } catch (const emulator::Report& report) {
    undecided(report.message);
  }
}

emulator::Generation generationOf(const Wave& wave) {
  return emulator::Generation(wave.dispatch.hardware.generation);
}

/// One lane's access. Doubt about any bit that goes in spoils all that comes out.
class Transfer {
public:
  Transfer(Wave& wave, const Operation& operation, unsigned lane)
      : access(wave, operation, lane), wave(wave), operation(operation), lane(lane) {}

  uint32_t bitsOf(const Scalar& value) {
    if (!value.isFixed())
      doubt = std::max<Doubt>({doubt, value.doubt, Doubt::Open});
    return uint32_t(value.bits);
  }

  TexelBytes load(const Pointer& pointer, TexelFormat format) {
    Type type = typeOf(format);
    Scalar pieces[4];
    access.load(pointer, Field{type}, pieces);
    TexelBytes bytes{};
    for (unsigned byte = 0, size = type.bits / 8; byte < format.bytes(); ++byte)
      bytes[byte] = bitsOf(pieces[byte / size]) >> byte % size * 8;
    return bytes;
  }

  /// Stores the first operand, which has the channels in `mask`.
  void store(const Pointer& pointer, TexelFormat format, emulator::Swizzle swizzle, unsigned mask) {
    const Type& type = operation.operands[0].type;
    Texel registers{};
    for (unsigned index = 0; index < unsigned(std::popcount(mask)); ++index) {
      uint32_t bits =
          bitsOf(index < type.count ? wave.in(operation, 0, lane)[index] : Scalar::doubtful(Doubt::Undef, 32));
      registers[index] = type.bits == 16 ? format.widen(bits) : bits;
    }
    TexelBytes bytes = format.encode(swizzle.toMemory(expandStored(registers, mask, generationOf(wave))));
    Scalar pieces[sizeof bytes];
    for (auto [piece, byte] : llvm::zip(pieces, bytes))
      piece = doubt == Doubt::None ? Scalar{.bits = byte} : Scalar::doubtful(doubt, 8, byte);
    access.store(pointer, Field{Type::integer(8, format.bytes())}, pieces);
  }

  /// A result that is a structure ends with the word that says whether the access failed.
  void deliver(const Texel& values, unsigned count, TexelFormat format) {
    const Type& type = dataType(operation);
    Scalar* result = wave.out(operation, lane);
    std::fill_n(result, operation.result.type.scalars(), Scalar());
    for (unsigned index = 0; index < type.count; ++index) {
      uint32_t bits = index >= count ? 0 : type.bits == 16 ? format.narrow(values[index]) : values[index];
      Doubt own = index < count ? doubt : Doubt::Undef;
      result[index] = own == Doubt::None ? Scalar{.bits = bits} : Scalar::doubtful(own, type.bits, bits);
    }
  }

  /// Of the channels that are loaded or stored.
  static const Type& dataType(const Operation& operation) {
    const Type& result = operation.result.type;
    const Type& type = result.kind == Type::Void        ? operation.operands[0].type
                       : result.kind == Type::Aggregate ? operation.fields[0].type
                                                        : result;
    if (type.bits != 16 && type.bits != 32)
      undecided("the interpreter lacks channels of ", type.bits, " bits");
    return type;
  }

  Access access;
  Doubt doubt = Doubt::None;

private:
  static Type typeOf(TexelFormat format) {
    unsigned bits = format.bitsOf(0) % 8 ? 32 : format.bitsOf(0);
    Type type = Type::integer(bits, 8 * format.bytes() / bits);
    if (format.number == emulator::NumberFormat::Float && format.bitsOf(0) == bits) {
      type.kind = Type::Float;
      type.format = bits == 32 ? Format::Single : Format::Half;
    }
    type.role = Role::Texels;
    return type;
  }

  Wave& wave;
  const Operation& operation;
  unsigned lane;
};

/// A typed access has its format as the last operand but one.
void accessFormatted(Wave& wave, const Operation& operation) {
  bool isStore = operation.result.type.kind == Type::Void;
  std::optional<unsigned> typedCode;
  if (operation.name.find("tbuffer") != operation.name.npos)
    typedCode = wave.immediate(operation, operation.operands.size() - 2);
  unsigned count = Transfer::dataType(operation).count;
  if (count > 4)
    lacking(wave, operation);
  for (unsigned lane : wave.active) {
    Pointer pointer = bufferPointerAt(wave, operation, lane, isStore);
    auto word = uint32_t(resourceAt(wave, operation, lane, isStore)[1].bits >> 32);
    auto [format, swizzle] =
        emulator::BufferFormat::decode(word, typedCode, generationOf(wave)).value_or(emulator::BufferFormat());
    bool isInside = std::exchange(pointer.range, std::nullopt).value_or(BufferRange()).admits(0, format.bytes());
    Transfer transfer(wave, operation, lane);
    if (!isStore)
      transfer.deliver(swizzle.fromMemory(isInside ? format.decode(transfer.load(pointer, format)) : Texel(), format),
                       count, format);
    else if (isInside)
      transfer.store(pointer, format, swizzle, lowMask(count));
  }
}

/// The operands are the data, the mask of channels unless it is an atomic, the address, and the descriptors.
class ImageCall {
public:
  ImageCall(Wave& wave, const Operation& operation, const ImageIntrinsic& intrinsic)
      : wave(wave), operation(operation), intrinsic(intrinsic), kind(intrinsic.operation.kind),
        resource(intrinsic.resourceIndex(operation.operands.size())),
        firstAddress(kind == Kind::Store || operation.name.find("cmpswap") != operation.name.npos ? 2 : 1) {}

  void run(unsigned lane) {
    std::optional image = emulator::Image::decode(descriptor<emulator::ImageWords>(resource, lane), generationOf(wave));
    if (!image || image->dimension != intrinsic.dimension)
      undecided("an image is not bound, or has another dimension than its use");
    Transfer transfer(wave, operation, lane);
    emulator::ImageAddress address = addressOf(lane, transfer);
    if (kind != Kind::Store && kind != Kind::Atomic)
      return read(*image, address, lane, transfer);

    if (transfer.doubt != Doubt::None)
      wave.decide(Scalar::doubtful(transfer.doubt, 32), "a texel's address");
    std::optional<uint64_t> start = image->addressOf(address.place);
    if (kind == Kind::Atomic)
      update(*image, start, lane, transfer);
    else if (Transfer::dataType(operation); start)
      transfer.store(pointerTo(*start), image->format, image->swizzle, wave.immediate(operation, 1) & 15);
  }

private:
  static Pointer pointerTo(uint64_t address) { return {{.bits = address}, Space::Global}; }

  template <typename Words>
  Words descriptor(unsigned index, unsigned lane) {
    const Type& type = operation.operands[index].type;
    Words words{};
    Scalar scalars[8];
    unsigned count = std::min<unsigned>(words.size(), type.bytes() / 4);
    reinterpret(wave.in(operation, index, lane), type, scalars, Type::integer(32, count));
    for (unsigned word = 0; word < count; ++word)
      words[word] = wave.decide(scalars[word], "a descriptor");
    return words;
  }

  emulator::ImageAddress addressOf(unsigned lane, Transfer& transfer) {
    unsigned next = firstAddress;
    return emulator::ImageAddress::read(intrinsic.operation, intrinsic.dimension, [&](emulator::AddressPart) {
      const Type& type = operation.operands[next].type;
      uint32_t bits = transfer.bitsOf(*wave.in(operation, next++, lane));
      return type.format == Format::Half ? TexelFormat{.number = emulator::NumberFormat::Float}.widen(bits) : bits;
    });
  }

  void read(const emulator::Image& image, emulator::ImageAddress& address, unsigned lane, Transfer& transfer) {
    emulator::ImageRead request{intrinsic.operation, image, {}, unsigned(wave.immediate(operation, 0) & 15)};
    if (intrinsic.operation.hasSampler()) {
      request.sampler =
          emulator::Sampler::decode(descriptor<emulator::SamplerWords>(resource + 1, lane), generationOf(wave));
      request.isUnnormalized = wave.immediate(operation, resource + 2);
    }
    if (unsigned quad = lane & ~3u; intrinsic.operation.derives() && request.dependsOnGradients()) {
      if ((wave.active.mask >> quad & 15) == 15 && (wave.helpsDerivatives() || !(wave.helpers.mask >> quad & 15)))
        address.derive(addressOf(quad, transfer), addressOf(quad + 1, transfer), addressOf(quad + 2, transfer));
      else
        transfer.doubt = std::max(transfer.doubt, Doubt::Open);
    }
    // The IR does not say what an access without channels gives.
    if (!request.channelMask)
      transfer.doubt = std::max(transfer.doubt, Doubt::Undef);
    Texel values = request.perform(address, [&](uint64_t at) { return transfer.load(pointerTo(at), image.format); });
    transfer.deliver(values, valueCount(intrinsic.operation, request.channelMask), image.format);
  }

  void update(const emulator::Image& image, std::optional<uint64_t> start, unsigned lane, Transfer& transfer) {
    const Type& type = operation.result.type;
    Scalar* result = wave.out(operation, lane);
    if (image.format.bytes() != type.bytes())
      undecided("an atomic does not fit its image's format");
    if (!start)
      return void(std::fill_n(result, type.scalars(), Scalar()));
    std::string_view name = atomicNameOf(llvm::StringRef(operation.name).split(".atomic.").second.rsplit('.').first);
    const Scalar* operand = wave.in(operation, 0, lane);
    if (name == "cmpswap")
      exchangeIfEqual(transfer.access, wave, pointerTo(*start), type, wave.in(operation, 1, lane), operand, result);
    else
      readModifyWrite(transfer.access, pointerTo(*start), name, type, operand, result);
  }

  Wave& wave;
  const Operation& operation;
  const ImageIntrinsic& intrinsic;
  Kind kind;
  unsigned resource;
  unsigned firstAddress;
};

void accessImage(Wave& wave, const Operation& operation) {
  std::optional<ImageIntrinsic> intrinsic = ImageIntrinsic::parse(operation.name);
  if (!intrinsic)
    return lacking(wave, operation);
  ImageCall call(wave, operation, *intrinsic);
  for (unsigned lane : wave.active)
    call.run(lane);
}

constexpr Meaning meanings[] = {
    {"llvm.amdgcn.image.", modelled<accessImage>},
    {"llvm.amdgcn.raw.buffer.load.format", modelled<accessFormatted>},
    {"llvm.amdgcn.raw.buffer.store.format", modelled<accessFormatted>},
    {"llvm.amdgcn.raw.tbuffer.", modelled<accessFormatted>},
    {"llvm.amdgcn.raw.ptr.buffer.load.format", modelled<accessFormatted>},
    {"llvm.amdgcn.raw.ptr.buffer.store.format", modelled<accessFormatted>},
    {"llvm.amdgcn.raw.ptr.tbuffer.", modelled<accessFormatted>},
    {"llvm.amdgcn.struct.buffer.load.format", modelled<accessFormatted>},
    {"llvm.amdgcn.struct.buffer.store.format", modelled<accessFormatted>},
    {"llvm.amdgcn.struct.tbuffer.", modelled<accessFormatted>},
    {"llvm.amdgcn.struct.ptr.buffer.load.format", modelled<accessFormatted>},
    {"llvm.amdgcn.struct.ptr.buffer.store.format", modelled<accessFormatted>},
    {"llvm.amdgcn.struct.ptr.tbuffer.", modelled<accessFormatted>},
};

} // namespace

std::optional<ImageIntrinsic> ImageIntrinsic::parse(std::string_view name) {
  constexpr llvm::StringRef dimensions[] = {"1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"};
  llvm::StringRef rest = name;
  if (!rest.consume_front("llvm.amdgcn.image."))
    return std::nullopt;
  auto [words, last] = rest.rsplit('.');
  const llvm::StringRef* dimension = llvm::find(dimensions, last);
  std::optional operation = emulator::ImageOperation::parse(words, '.');
  if (!operation || dimension == std::end(dimensions))
    return std::nullopt;
  return ImageIntrinsic{*operation, emulator::Dimension(dimension - dimensions)};
}

std::span<const Meaning> imageMeanings() {
  return meanings;
}

} // namespace swell::check
