// Buffer resources, the intrinsics that take one, and loads that go straight to LDS.

#include "check/semantics/buffers.h"

#include "check/semantics/atomics.h"
#include "check/semantics/semantics.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/MathExtras.h>

namespace swell::check {
namespace {

/// The operands are the base, the stride, the number of records and the settings.
void makeResource(Wave& wave, const Operation& operation) {
  Space space = operation.result.type.space;
  if (space != Space::Resource && space != Space::BufferPointer)
    lacking(wave, operation);
  for (unsigned lane : wave.active) {
    auto field = [&](unsigned index) { return wave.decide(*wave.in(operation, index, lane), "a buffer resource"); };
    Resource resource = {{
        {.bits = (field(0) & lowMask(48)) | field(1) << 48, .object = wave.in(operation, 0, lane)->object},
        {.bits = (field(2) & lowMask(32)) | field(3) << 32},
    }};
    if (space == Space::Resource)
      std::ranges::copy(resource, wave.out(operation, lane));
    else
      writeFatPointer(wave.out(operation, lane), resource, {});
  }
}

/// The operands from `first` are the index if the buffer is structured, the offset and the scalar offset.
BufferAddress addressAt(Wave& wave, const Operation& operation, unsigned lane, unsigned first) {
  auto next = [&] { return wave.decide(*wave.in(operation, first++, lane), "a buffer offset"); };
  BufferAddress address;
  if (operation.name.starts_with("llvm.amdgcn.struct."))
    address.index = next();
  address.offset = next();
  address.scalarOffset = next();
  return address;
}

void load(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  // A structure ends with the word that says whether the load failed, and none does here.
  const Type& type = operation.result.type;
  std::fill_n(wave.out(operation, lane), type.scalars(), Scalar());
  access.load(bufferPointerAt(wave, operation, lane, 0),
              Field{type.kind == Type::Aggregate ? operation.fields[0].type : type}, wave.out(operation, lane));
}

void scalarLoad(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  BufferAddress address{.offset = wave.decide(*wave.in(operation, 1, lane), "a buffer offset")};
  Resource resource = resourceAt(wave, operation, lane, 0);
  if (Resource first = resourceAt(wave, operation, *wave.active, 0);
      first[0].bits != resource[0].bits || first[1].bits != resource[1].bits)
    wave.guess("a scalar load may take its resource from any lane");
  // With a stride, the scalar unit and the vector unit check the range in different ways.
  if (resource[0].bits >> 48)
    lacking(wave, operation);
  access.load(pointerInto(wave, resource, address), Field{operation.result.type}, wave.out(operation, lane));
}

void store(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  access.store(bufferPointerAt(wave, operation, lane, 1), Field{operation.operands[0].type},
               wave.in(operation, 0, lane));
}

void atomic(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  std::string_view name = atomicNameOf(llvm::StringRef(operation.name).split(".buffer.atomic.").second);
  const Type& type = operation.result.type;
  Scalar* result = wave.out(operation, lane);
  const Scalar* operand = wave.in(operation, 0, lane);
  if (name == "cmpswap")
    exchangeIfEqual(access, wave, bufferPointerAt(wave, operation, lane, 2), type, wave.in(operation, 1, lane), operand,
                    result);
  else
    readModifyWrite(access, bufferPointerAt(wave, operation, lane, 1), name, type, operand, result);
}

/// The second operand is where in LDS the wave's data start, and the third how many bytes a lane loads. Each lane has
/// one dword there, or four. The last operand but one is an offset, which applies to both sides.
template <Pointer (*Source)(Access&, Wave&, const Operation&, unsigned lane, int64_t offset)>
void loadToLds(Wave& wave, const Operation& operation) {
  wave.uniform(operation, 1);
  uint64_t bytes = wave.immediate(operation, 2);
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 12 && bytes != 16)
    undecided("no instruction loads ", bytes, " bytes to LDS");
  Type type = bytes < 4 ? Type::integer(8 * bytes) : Type::integer(32, bytes / 4);
  int64_t offset = llvm::SignExtend64<32>(wave.immediate(operation, operation.operands.size() - 2));
  for (unsigned lane : wave.active) {
    Access access(wave, operation, lane);
    Scalar data[4];
    access.load(Source(access, wave, operation, lane, offset), Field{type}, data);
    Pointer target = access.pointer(1);
    target.value.bits = (target.value.bits + offset + lane * (bytes <= 4 ? 4 : 16)) & lowMask(32);
    access.store(target, Field{Type::integer(32, type.count)}, data);
  }
}

Pointer fromPointer(Access& access, Wave& wave, const Operation& operation, unsigned lane, int64_t offset) {
  if (operation.operands[0].type.space == Space::BufferPointer) {
    const Scalar* fat = wave.in(operation, 0, lane);
    uint64_t start = wave.decide(offsetOf(fat), "a buffer offset") + static_cast<uint32_t>(offset);
    return pointerInto(wave, resourceOf(fat), {.offset = start});
  }
  Pointer source = access.pointer(0);
  source.value.bits += offset;
  return source;
}

Pointer fromBuffer(Access&, Wave& wave, const Operation& operation, unsigned lane, int64_t offset) {
  BufferAddress address = addressAt(wave, operation, lane, 3);
  address.offset += static_cast<uint32_t>(offset);
  return pointerInto(wave, resourceAt(wave, operation, lane, 0), address);
}

constexpr Meaning meanings[] = {
    {"llvm.amdgcn.make.buffer.rsrc", makeResource},
    {"llvm.amdgcn.s.buffer.load", eachLane<scalarLoad>},
    {"llvm.amdgcn.raw.buffer.load", eachLane<load>},
    {"llvm.amdgcn.raw.buffer.store", eachLane<store>},
    {"llvm.amdgcn.raw.buffer.atomic.", eachLane<atomic>},
    {"llvm.amdgcn.raw.buffer.load.lds", loadToLds<fromBuffer>},
    {"llvm.amdgcn.raw.atomic.buffer.load", eachLane<load>},
    {"llvm.amdgcn.raw.ptr.buffer.load", eachLane<load>},
    {"llvm.amdgcn.raw.ptr.buffer.store", eachLane<store>},
    {"llvm.amdgcn.raw.ptr.buffer.atomic.", eachLane<atomic>},
    {"llvm.amdgcn.raw.ptr.buffer.load.lds", loadToLds<fromBuffer>},
    {"llvm.amdgcn.raw.ptr.atomic.buffer.load", eachLane<load>},
    {"llvm.amdgcn.struct.buffer.load", eachLane<load>},
    {"llvm.amdgcn.struct.buffer.store", eachLane<store>},
    {"llvm.amdgcn.struct.buffer.atomic.", eachLane<atomic>},
    {"llvm.amdgcn.struct.buffer.load.lds", loadToLds<fromBuffer>},
    {"llvm.amdgcn.struct.atomic.buffer.load", eachLane<load>},
    {"llvm.amdgcn.struct.ptr.buffer.load", eachLane<load>},
    {"llvm.amdgcn.struct.ptr.buffer.store", eachLane<store>},
    {"llvm.amdgcn.struct.ptr.buffer.atomic.", eachLane<atomic>},
    {"llvm.amdgcn.struct.ptr.buffer.load.lds", loadToLds<fromBuffer>},
    {"llvm.amdgcn.struct.ptr.atomic.buffer.load", eachLane<load>},
    {"llvm.amdgcn.global.load.lds", loadToLds<fromPointer>},
    {"llvm.amdgcn.load.to.lds", loadToLds<fromPointer>},
};

} // namespace

Resource resourceAt(Wave& wave, const Operation& operation, unsigned lane, unsigned index) {
  Resource resource;
  reinterpret(wave.in(operation, index, lane), operation.operands[index].type, resource.data(), Type::integer(128));
  return resource;
}

Pointer bufferPointerAt(Wave& wave, const Operation& operation, unsigned lane, unsigned index) {
  return pointerInto(wave, resourceAt(wave, operation, lane, index), addressAt(wave, operation, lane, index + 1));
}

std::string_view atomicNameOf(std::string_view suffix) {
  return llvm::StringSwitch<llvm::StringRef>(suffix)
      .Case("swap", "xchg")
      .Case("smin", "min")
      .Case("smax", "max")
      .Case("inc", "uinc_wrap")
      .Case("dec", "udec_wrap")
      .Case("cond.sub.u32", "usub_cond")
      .Case("sub.clamp.u32", "usub_sat")
      .Cases({"add.flt", "pk.add.f16", "pk.add.bf16"}, "fadd")
      .Case("min.flt", "fmin")
      .Case("max.flt", "fmax")
      .Default(suffix);
}

std::span<const Meaning> bufferMeanings() {
  return meanings;
}

} // namespace swell::check
