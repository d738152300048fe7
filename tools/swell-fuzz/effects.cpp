// The statements that touch memory or other lanes.

#include "body.h"

#include <algorithm>
#include <bit>

namespace swell::fuzz {
namespace {

using target::Feature;
using target::Generation;

constexpr const char* globalPointer = "ptr addrspace(1)";
constexpr const char* localPointer = "ptr addrspace(3)";
constexpr const char* privatePointer = "ptr addrspace(5)";
constexpr unsigned arrayLength = 8;

/// The type in which a value goes through memory, so that no bit of it is left undefined.
Type inMemory(Type type) {
  return type.bits % 8 ? type.integers(std::bit_ceil(std::max(type.bits, 8u))) : type;
}

} // namespace

Body::Pointer Body::offset(const Pointer& base, const Value& index, unsigned scale, unsigned bytes) {
  std::string name = text.define("getelementptr ", random.pick({"", "inbounds ", "inbounds nuw "}), "[", scale,
                                 " x i8], ", base.type, " ", base.name, ", ", index);
  if (bytes)
    name = text.define("getelementptr ", random.pick({"", "inbounds "}), "i8, ", base.type, " ", name, ", i32 ", bytes);
  return {base.type, name};
}

Value Body::loadInput(Type type, bool uniform) {
  // Floats come from whole numbers half of the time, since random bits are mostly huge or tiny.
  Type loaded = type.isFloat() && random.oneIn(2) ? type.integers(8) : inMemory(type);
  unsigned alignment = random.oneIn(8) ? random.pick({1, 2}) : random.pick({4, 4, 8});
  Value index = !uniform && random.oneIn(2) ? Value{i32, "%id"}
                : random.oneIn(2)           ? Expressions::integer(i32, 0)
                                            : expressions.index(128, uniform);
  Pointer pointer = offset({globalPointer, "%in"}, index, alignment, alignment * random.below(64));
  Value value{
      loaded, text.define("load ", loaded, ", ", pointer.type, " ", pointer.name, ", align ", alignment), {uniform}};
  return expressions.convert(value, type);
}

void Body::storeOutput(const Value& value) {
  Value stored = expressions.convert(value, inMemory(value.type));
  unsigned alignment = std::min(std::bit_ceil(stored.type.bytes()), random.pick({4u, 16u}));
  nextOutput = (nextOutput + alignment - 1) / alignment * alignment;
  if (nextOutput < padBytes || nextOutput + stored.type.bytes() > outputBytes)
    nextOutput = padBytes;
  std::string address = text.define("getelementptr inbounds i8, ptr addrspace(1) %mine, i32 ", nextOutput);
  text.line("store ", stored, ", ptr addrspace(1) ", address, ", align ", alignment);
  nextOutput += stored.type.bytes();
}

void Body::preparePads() {
  text.line("%pad = alloca [", padBytes, " x i8], align 16, addrspace(5)");
  text.line("%array = alloca [", arrayLength, " x i32], align 4, addrspace(5)");
  pads = {{globalPointer, "%mine"}, {privatePointer, "%pad"}, offset({localPointer, "@pads"}, {i32, "%id"}, padBytes)};
  Type words = i32.withCount(padBytes / 4);
  for (const Pointer& pad : std::span(pads).subspan(1, signature ? 1 : 2))
    text.line("store ", loadInput(words, false), ", ", pad.type, " ", pad.name, ", align 16");
  text.line("store ", loadInput(i32.withCount(arrayLength), random.oneIn(2)), ", ptr addrspace(5) %array, align 4");
}

Body::Pointer Body::anyPad() {
  auto flat = [&](const Pointer& pad) { return text.define("addrspacecast ", pad.type, " ", pad.name, " to ptr"); };
  Pointer pad = random.pick(pads);
  if (!random.oneIn(4))
    return pad;
  std::string first = flat(pad);
  if (random.oneIn(2))
    return {"ptr", first};
  std::string second = flat(random.pick(pads));
  return {"ptr", text.define("select ", expressions.condition(random.oneIn(2)), ", ptr ", first, ", ptr ", second)};
}

void Body::padAccess() {
  Type type = inMemory(expressions.anyType());
  type = type.integers(type.bits);
  if (type.bytes() > padBytes / 2)
    type = i64;
  unsigned alignment = random.oneIn(6) ? random.pick({1, 2, 4}) : std::min(std::bit_floor(type.bytes()), 16u);
  auto place = [&] {
    unsigned positions = padBytes / 2 / alignment;
    Value index = random.oneIn(2) ? expressions.index(positions, random.oneIn(3))
                                  : Expressions::integer(i32, random.below(positions));
    Pointer pointer = offset(anyPad(), index, alignment);
    return concat(pointer.type, " ", pointer.name);
  };
  std::string pointer = place();
  const char* qualifier = random.oneIn(10) ? "volatile " : "";
  if (random.oneIn(12)) {
    std::string source = place();
    text.line("call void @llvm.memmove(", pointer, ", ", source, ", ",
              random.oneIn(3) ? expressions.index(16, false) : Expressions::integer(i32, random.between(1, 16)),
              ", i1 false)");
  } else if (random.oneIn(2)) {
    text.line("store ", qualifier, expressions.compute(type, {}, 1), ", ", pointer, ", align ", alignment);
  } else {
    assign({type, text.define("load ", qualifier, type, ", ", pointer, ", align ", alignment)});
  }
}

void Body::arrayAccess() {
  Value index = random.oneIn(3) ? Expressions::integer(i32, random.below(arrayLength))
                                : expressions.index(arrayLength, random.oneIn(2));
  std::string element = text.define("getelementptr inbounds i32, ptr addrspace(5) %array, ", index);
  if (random.oneIn(2))
    text.line("store ", expressions.compute(i32, {}, 1), ", ptr addrspace(5) ", element);
  else
    assign({i32, text.define("load i32, ptr addrspace(5) ", element)});
}

/// An atomic operation that no other work-item contends for, so that its result is fixed.
void Body::ownAtomic() {
  Type type{Type::Integer, random.pick({8u, 16u, 32u, 32u, 32u, 64u, 64u})};
  Pointer pad = pads[random.pick({0, 2})];
  if (random.oneIn(4))
    pad = {"ptr", text.define("addrspacecast ", pad.type, " ", pad.name, " to ptr")};
  Pointer pointer = offset(pad, expressions.index(2, false), type.bytes());
  std::string order = concat(random.pick({" ", " syncscope(\"agent\") ", " syncscope(\"workgroup\") "}),
                             random.pick({"monotonic", "monotonic", "acq_rel", "seq_cst"}));
  Value operand = expressions.compute(type, {}, 1);
  if (random.oneIn(5)) {
    Value old{type, text.define("load ", type, ", ", pointer.type, " ", pointer.name)};
    Value expected = expressions.binary("xor", old, expressions.convert(expressions.index(2, false), type));
    std::string pair =
        text.define("cmpxchg ", pointer.type, " ", pointer.name, ", ", expected, ", ", operand, order, " monotonic");
    unsigned member = random.below(2);
    return assign({member ? i1 : type, text.define("extractvalue {", type, ", i1} ", pair, ", ", member)});
  }
  const char* name = random.oneIn(2) ? random.pick(commutingAtomics)
                                     : random.pick({"xchg", "nand", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"});
  assign({type, text.define("atomicrmw ", name, " ", pointer.type, " ", pointer.name, ", ", operand, order)});
}

void Body::sharedAtomic() {
  unsigned index = random.below(std::size(commutingAtomics));
  Type type = random.oneIn(3) ? i64 : i32;
  Value operand =
      random.oneIn(4) ? expressions.constant(type) : expressions.compute(type, {.uniform = random.oneIn(3)}, 1);
  std::string counter =
      text.define("getelementptr i8, ptr addrspace(1) %counters, i32 ", 16 * index + (type == i64 ? 8 : 0));
  text.define("atomicrmw ", commutingAtomics[index], " ptr addrspace(1) ", counter, ", ", operand,
              " syncscope(\"agent\") monotonic");
}

void Body::exchangeThroughLds() {
  auto barrier = [&] {
    text.line("fence syncscope(\"workgroup\") release");
    text.line("call void @llvm.amdgcn.s.barrier()");
    text.line("fence syncscope(\"workgroup\") acquire");
  };
  barrier();
  Value other = expressions.binary("urem", expressions.compute(i32, {}, 1), Expressions::integer(i32, plan.items));
  Pointer pointer = offset({localPointer, "@pads"}, other, padBytes, 8 * random.below(4));
  Type type = random.oneIn(2) ? i32 : i64;
  Value value{type, text.define("load ", type, ", ", pointer.type, " ", pointer.name)};
  barrier();
  assign(value);
}

void Body::crossLane() {
  auto number = [](int64_t value) { return Expressions::integer(i32, value); };
  Value value = expressions.compute(i32, {}, 1);
  Value result;
  switch (random.below(plan.subtarget.generation == Generation::Gfx7 ? 4 : 7)) {
  case 0:
    result = expressions.intrinsic({Type::Integer, plan.subtarget.waveSize}, "amdgcn.ballot",
                                   {expressions.condition(random.oneIn(4))});
    break;
  case 1:
    result = expressions.intrinsic(i32, "amdgcn.readfirstlane", {value});
    break;
  case 2: {
    Value lane = expressions.binary("and", {i32, "%id"}, number(plan.subtarget.waveSize - 1));
    result = expressions.intrinsic(i32, "amdgcn.readlane",
                                   {value, expressions.intrinsic(i32, "amdgcn.readfirstlane", {lane})});
    break;
  }
  case 3:
    result = expressions.intrinsic(i32, "amdgcn.ds.swizzle", {value, number(random.below(0x8100))});
    break;
  case 4:
    result = expressions.intrinsic(i32, "amdgcn.ds.bpermute",
                                   {expressions.binary("shl", expressions.index(32, false), number(2)), value});
    break;
  default:
    unsigned control = random.pick({random.below(0x100), 0x101 + random.below(15), 0x111 + random.below(15),
                                    0x121 + random.below(15), 0x140u, 0x141u});
    Value old = random.oneIn(2) ? number(0) : expressions.compute(i32, {}, 0);
    result = expressions.intrinsic(i32, "amdgcn.update.dpp",
                                   {old, value, number(control), number(random.pick({15, 15, 5})),
                                    number(random.pick({15, 15, 6})), Expressions::integer(i1, random.below(2))});
    result = expressions.binary(random.pick({"add", "sub", "or"}), result, expressions.compute(i32, {}, 0));
  }
  result.kind.uniform = random.oneIn(2);
  assign(result);
}

/// Integer matrices, whose product is exact.
void Body::multiplyMatrices() {
  const target::Subtarget& subtarget = plan.subtarget;
  bool hasMfma = subtarget.has(Feature::AccumulationRegisters);
  if (plan.items % subtarget.waveSize ||
      (!hasMfma && (subtarget.generation != Generation::Gfx12 || !subtarget.isWave32())))
    return crossLane();
  Type factor = hasMfma ? i32 : i32.withCount(2);
  Value a = expressions.compute(factor, {}, 1);
  Value b = expressions.compute(factor, {}, 1);
  Type type = i32.withCount(hasMfma ? random.pick({4, 16}) : 8);
  Value total = random.oneIn(2) ? Expressions::integer(type, 0) : expressions.compute(type, {}, 0);
  Value zero = Expressions::integer(i32, 0);
  Value yes = Expressions::integer(i1, 1);
  for (int round = random.between(1, 2); round; --round)
    total = hasMfma
                ? expressions.intrinsic(type, type.count == 4 ? "amdgcn.mfma.i32.4x4x4i8" : "amdgcn.mfma.i32.16x16x4i8",
                                        {a, b, total, zero, zero, zero})
                : expressions.intrinsic(type, "amdgcn.wmma.i32.16x16x16.iu8",
                                        {yes, a, yes, b, total, Expressions::integer(i1, 0)});
  total.kind.uniform = false;
  text.temporaries.push_back(total);
  assign(expressions.intrinsic(i32, "vector.reduce.add", {total}));
}

} // namespace swell::fuzz
