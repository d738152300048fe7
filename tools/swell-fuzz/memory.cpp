// The statements that touch a work-item's own memory, the input and the counters.

#include "body.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>

namespace swell::fuzz {
namespace {

constexpr unsigned arrayLength = 8;

} // namespace

Value Body::offset(const Value& base, const Value& index, unsigned scale, unsigned bytes) {
  Value step = random.oneIn(2) ? index : expressions.cast(random.pick({"zext", "zext nneg", "sext"}), index, i64);
  std::string name = text.define("getelementptr ", random.pick({"", "inbounds ", "inbounds nuw "}), "[", scale,
                                 " x i8], ", base, ", ", step);
  if (bytes)
    name = text.define("getelementptr ", random.pick({"", "inbounds "}), "i8, ", base.type, " ", name, ", i32 ", bytes);
  return {base.type, name};
}

Value Body::flat(const Value& pointer) {
  return expressions.cast("addrspacecast", pointer, flatPointer);
}

Value Body::allocate(Type type) {
  return {privatePointer, text.defineAtEntry("alloca ", type, ", align ", random.pick({16, 16, 64}), ", addrspace(5)")};
}

Value Body::load(Type type, const Value& pointer, unsigned alignment, std::string_view qualifier) {
  return {type, text.define("load ", qualifier, type, ", ", pointer, ", align ", alignment)};
}

void Body::store(const Value& value, const Value& pointer, unsigned alignment, std::string_view qualifier) {
  text.line("store ", qualifier, value, ", ", pointer, ", align ", alignment);
}

Value Body::loadInput(Type type, bool uniform) {
  // Floats come from whole numbers half of the time, since random bits are mostly huge or tiny.
  Type loaded = type.isFloat() && random.oneIn(2) ? type.integers(8) : type.inMemory();
  unsigned alignment = random.oneIn(8) ? random.pick({1, 2}) : random.pick({4, 4, 8, 16});
  Value base = lasting && random.oneIn(2) ? text.variables[cursor] : Value{globalPointer, "%in"};
  if (!loops.empty() && random.oneIn(2))
    base = offset(base, text.variables[loops.back().counter], alignment * random.between(1, 4));
  Value index = !uniform && random.oneIn(2) ? Value{i32, "%id"}
                : random.oneIn(2)           ? number(0)
                                            : expressions.index(128, uniform);
  Value value = load(loaded, offset(base, index, alignment, alignment * random.below(64)), alignment);
  value.kind.uniform = uniform;
  return expressions.convert(value, type);
}

void Body::storeOutput(const Value& value) {
  Value stored = expressions.convert(value, value.type.inMemory());
  unsigned alignment = std::min(std::bit_ceil(stored.type.bytes()), random.pick({4u, 16u}));
  nextOutput = llvm::alignTo(nextOutput, alignment);
  if (nextOutput < padBytes || nextOutput + stored.type.bytes() > sinkOffset)
    nextOutput = padBytes;
  store(stored, {globalPointer, text.define("getelementptr inbounds i8, ptr addrspace(1) %mine, i32 ", nextOutput)},
        alignment);
  nextOutput += stored.type.bytes();
}

void Body::prepareMemory() {
  nextOutput = random.below(outputBytes);
  cursor = text.variables.size();
  Value start = offset({globalPointer, "%in"}, number(cursorStart), 1);
  text.variables.push_back(
      expressions.cast("addrspacecast", start, random.pick({globalPointer, constantPointer, flatPointer})));
  if (!plan.usesMemory)
    return;
  Type words = i32.withCount(padBytes / 4);
  pads = {{globalPointer, "%mine"},
          allocate(words),
          offset({localPointer, "@pads"}, plan.items == 1 ? number(0) : Value{i32, "%id"}, padBytes)};
  for (const Value& pad : std::span(pads).subspan(1, signature ? 1 : 2))
    store(loadInput(words, false), pad, 16);
  array = allocate(i32.withCount(arrayLength));
  store(loadInput(i32.withCount(arrayLength), random.oneIn(2)), array, 4);
  padPointer = text.variables.size();
  text.variables.push_back(flat(pads[random.pick({0, 2, 2})]));
}

void Body::movePointer() {
  if (plan.usesMemory && random.oneIn(3)) {
    text.variables[padPointer] = flat(random.pick(pads));
    return;
  }
  int step = 16 * random.pick({1, 1, 2, 4, -1, -3});
  cursorTravel += std::abs(step) * repeats;
  if (cursorTravel > cursorStart)
    return;
  Value distance = random.oneIn(3) ? expressions.select(expressions.condition(random.oneIn(2)), number(step), number(0))
                                   : number(step);
  Value& pointer = text.variables[cursor];
  pointer.name = text.define("getelementptr ", random.pick({"", "inbounds "}), "i8, ", pointer, ", ", distance);
}

Value Body::anyPad() {
  Value pad = random.pick(pads);
  switch (random.below(12)) {
  case 0:
    return flat(pad);
  case 1:
    return text.variables[padPointer];
  case 2: {
    Value first = flat(pad);
    Value second = flat(random.pick(pads));
    return expressions.select(expressions.condition(random.oneIn(2)), first, second);
  }
  default:
    return pad;
  }
}

/// An integer type that fills at most half a pad.
Type Body::padType() {
  Type type = expressions.anyType().inMemory();
  return type.bytes() > padBytes / 2 ? i64 : type.integers(type.bits);
}

/// Somewhere in the first half of a pad.
Value Body::padPlace(unsigned alignment) {
  unsigned positions = padBytes / 2 / alignment;
  Value index = random.oneIn(2) ? expressions.index(positions, random.oneIn(3)) : number(random.below(positions));
  return offset(anyPad(), index, alignment);
}

void Body::padAccess() {
  Type type = padType();
  unsigned alignment = random.oneIn(6) ? random.pick({1, 2, 4}) : std::min(std::bit_floor(type.bytes()), 16u);
  Value pointer = padPlace(alignment);
  const char* qualifier = random.oneIn(10) ? "volatile " : "";
  if (random.oneIn(2))
    store(expressions.compute(type, {}, 1), pointer, alignment, qualifier);
  else
    assign(load(type, pointer, alignment, qualifier));
}

/// Accesses that could be merged, with others between them that may forbid it.
void Body::neighbouringAccesses() {
  Type type{Type::Integer, random.pick({8u, 16u, 32u, 32u, 32u, 64u})};
  unsigned alignment = std::max(type.bytes(), random.pick({1u, 4u, 16u}));
  bool readsInput = random.oneIn(4);
  Value base = readsInput ? offset(text.variables[cursor], expressions.index(64, random.oneIn(2)), alignment)
                          : padPlace(alignment);
  bool stores = !readsInput && random.oneIn(2);
  std::vector<Value> loaded;
  unsigned position = 0;
  for (int count = random.between(2, 6); count; --count) {
    unsigned bytes = position * type.bytes() % (padBytes / 2);
    Value pointer = offset(base, number(bytes), 1);
    if (stores)
      store(expressions.compute(type, {}, 0), pointer, llvm::MinAlign(alignment, bytes));
    else
      loaded.push_back(load(type, pointer, llvm::MinAlign(alignment, bytes)));
    position += random.oneIn(4) ? random.below(8) : 1;
    stores ^= !readsInput && random.oneIn(8);
    if (random.oneIn(8))
      padAccess();
  }
  for (const Value& value : loaded)
    assign(value);
}

void Body::blockOperation() {
  unsigned alignment = random.pick({1, 4, 16});
  auto aligned = [&](const Value& pointer) { return concat(pointer.type, " align ", alignment, " ", pointer.name); };
  std::string target = aligned(padPlace(alignment));
  Value size = random.oneIn(3) ? expressions.index(padBytes / 2, random.oneIn(2)) : number(random.below(padBytes / 2));
  const char* name = random.pick({"memset", "memcpy", "memmove"});
  std::string source = name == std::string_view("memset")   ? concat(expressions.compute(i32.integers(8), {}, 0))
                       : name == std::string_view("memcpy") ? aligned(text.variables[cursor])
                                                            : aligned(padPlace(alignment));
  text.line("call void @llvm.", name, "(", target, ", ", source, ", ", size, ", i1 false)");
}

void Body::arrayAccess() {
  Value index = random.oneIn(3) ? number(random.below(arrayLength)) : expressions.index(arrayLength, random.oneIn(2));
  if (plan.isUnoptimized && !loops.empty() && !random.oneIn(4))
    index = text.variables[loops.back().counter];
  Value element{privatePointer, text.define("getelementptr inbounds i32, ", array, ", ", index)};
  if (random.oneIn(2))
    store(expressions.compute(i32, {}, 1), element, 4);
  else
    assign(load(i32, element, 4));
}

/// An array that lives for a few statements. A large one takes the frame beyond the reach of immediate offsets.
void Body::scopedArray() {
  bool isDynamic = random.oneIn(4);
  unsigned length = !signature && repeats == 1 && plan.items < 32 && random.oneIn(2) ? 2048 : random.pick({4, 32});
  Value index = expressions.index(length, random.oneIn(3));
  Value slot;
  std::string stack;
  if (isDynamic) {
    stack = text.define("call ptr addrspace(5) @llvm.stacksave()");
    Value count = expressions.binary("add", index, number(1));
    slot = {privatePointer, text.define("alloca i32, ", count, ", align ", random.pick({4, 64}), ", addrspace(5)")};
  } else {
    slot = {privatePointer, text.defineAtEntry("alloca [", length, " x i32], align 4, addrspace(5)")};
    text.line("call void @llvm.lifetime.start(", slot, ")");
  }
  const char* qualifier = random.pick({"", "volatile "});
  store(expressions.compute(i32, {}, 1), offset(slot, index, 4), 4, qualifier);
  // A side exit from a dynamic array's scope would let the stack grow.
  if (isDynamic)
    plan.callees.empty() ? computeVariable() : anyCall();
  else
    nested(company);
  assign(load(i32, offset(slot, index, 4), 4, qualifier));
  if (isDynamic)
    text.line("call void @llvm.stackrestore(ptr addrspace(5) ", stack, ")");
  else
    text.line("call void @llvm.lifetime.end(", slot, ")");
}

/// Half of the offsets are out of range. The resource for a pad differs from lane to lane.
void Body::bufferAccess() {
  bool ofInput = random.oneIn(2);
  unsigned size = ofInput ? 1024 : padBytes;
  unsigned rawDwords = plan.subtarget.generation < target::Generation::Gfx10 ? 0x27000 : 0x3102'7000;
  std::string resource = text.define("call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) ",
                                     ofInput ? "%in" : "%mine", ", i16 0, i64 ", size, ", i32 ", rawDwords, ")");
  Value bytes = expressions.binary("shl", expressions.index(size / 8, random.oneIn(4)), number(4));
  bytes = expressions.binary("add", bytes, number(16 * random.below(3)));
  std::string address = concat("ptr addrspace(8) ", resource, ", ", bytes, ", i32 0, i32 0)");
  Type type = random.oneIn(3) ? i32.integers(random.pick({8, 16})) : i32.withCount(random.between(1, 4));
  if (ofInput || random.oneIn(3))
    assign({type, text.define("call ", type, " @llvm.amdgcn.raw.ptr.buffer.load(", address)});
  else if (random.oneIn(3))
    assign({i32, text.define("call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.", random.pick({"add", "swap", "umax"}), "(",
                             expressions.compute(i32, {}, 1), ", ", address)});
  else
    text.line("call void @llvm.amdgcn.raw.ptr.buffer.store(", expressions.compute(type, {}, 1), ", ", address);
}

/// An atomic operation that no other work-item contends for, so that its result is fixed.
void Body::ownAtomic() {
  Type type{Type::Integer, random.pick({8u, 16u, 32u, 32u, 32u, 64u, 64u})};
  Value pad = pads[random.pick({0, 2})];
  Value pointer = offset(random.oneIn(4) ? flat(pad) : pad, expressions.index(4, random.oneIn(2)), type.bytes());
  const char* scope = random.pick({" ", " syncscope(\"agent\") ", " syncscope(\"workgroup\") "});
  std::string order = concat(scope, random.pick({"monotonic", "monotonic", "acq_rel", "seq_cst"}));
  Value operand = expressions.compute(type, {}, 1);
  switch (random.below(8)) {
  case 0: {
    Value old = load(type, pointer, type.bytes());
    Value expected = expressions.binary("xor", old, expressions.convert(expressions.index(2, false), type));
    std::string pair = text.define("cmpxchg ", pointer, ", ", expected, ", ", operand, order, " monotonic");
    unsigned member = random.below(2);
    return assign({member ? i1 : type, text.define("extractvalue {", type, ", i1} ", pair, ", ", member)});
  }
  case 1:
    return text.line("store atomic ", operand, ", ", pointer, scope, "release, align ", type.bytes());
  case 2:
    return assign({type, text.define("load atomic ", type, ", ", pointer, scope, "acquire, align ", type.bytes())});
  default:
    const char* name = random.oneIn(2)
                           ? random.pick(commutingAtomics)
                           : random.pick({"xchg", "nand", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"});
    assign({type, text.define("atomicrmw ", name, " ", pointer, ", ", operand, order,
                              random.pick({"", ", !amdgpu.no.fine.grained.memory !{}"}))});
  }
}

void Body::sharedAtomic() {
  unsigned index = random.below(std::size(commutingAtomics));
  Type type = random.oneIn(3) ? i64 : i32;
  Value operand =
      random.oneIn(4) ? expressions.constant(type) : expressions.compute(type, {.uniform = random.oneIn(3)}, 1);
  Value counter = offset({globalPointer, "%counters"}, number(index), 16, type == i64 ? 8 : 0);
  text.define("atomicrmw ", commutingAtomics[index], " ", counter, ", ", operand, " syncscope(\"agent\") monotonic",
              random.pick({"", ", !amdgpu.no.fine.grained.memory !{}"}));
}

} // namespace swell::fuzz
