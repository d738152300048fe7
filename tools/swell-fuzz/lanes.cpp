// The statements in which work-items see each other's values.

#include "body.h"

namespace swell::fuzz {
namespace {

using target::Feature;
using target::Generation;

constexpr Type f16{Type::Float, 16};
constexpr Type f64{Type::Float, 64};

} // namespace

std::vector<Matrix> matricesOf(const target::Subtarget& subtarget) {
  if (subtarget.generation >= Generation::Gfx11) {
    unsigned results = 256 / subtarget.waveSize;
    unsigned factors = subtarget.generation == Generation::Gfx11 ? 16 : results;
    return {{"wmma.i32.16x16x16.iu8", i32.withCount(factors / 4), i32.withCount(results)},
            {"wmma.f32.16x16x16.f16", f16.withCount(factors), f32.withCount(results)}};
  }
  if (!subtarget.has(Feature::AccumulationRegisters))
    return {};
  std::vector<Matrix> matrices = {{"mfma.i32.4x4x4i8", i32, i32.withCount(4)},
                                  {"mfma.i32.16x16x4i8", i32, i32.withCount(16)},
                                  {"mfma.i32.32x32x4i8", i32, i32.withCount(32)},
                                  {"mfma.f32.16x16x16f16", f16.withCount(4), f32.withCount(4)},
                                  {"mfma.f32.32x32x2f32", f32, f32.withCount(16)}};
  if (subtarget.has(Feature::UnifiedRegisterFile))
    matrices.push_back({"mfma.f64.16x16x4f64", f64, f64.withCount(4)});
  return matrices;
}

void Body::barrier() {
  text.line("fence syncscope(\"workgroup\") release");
  text.line("call void @llvm.amdgcn.s.barrier()");
  text.line("fence syncscope(\"workgroup\") acquire");
}

void Body::exchangeThroughLds() {
  if (company != Company::Group)
    return padAccess();
  barrier();
  Value other = expressions.binary("urem", expressions.compute(i32, {}, 1), number(plan.items));
  Value value = load(random.pick({i32, i64}), offset({localPointer, "@pads"}, other, padBytes, 8 * random.below(4)), 8);
  barrier();
  assign(value);
}

/// One work-item stores, and all load from that uniform address, which the scalar cache must not serve.
void Body::broadcast() {
  if (company != Company::Group)
    return padAccess();
  size_t count = text.variables.size();
  Label writing = text.newLabel();
  Label rest = text.newLabel();
  Value mailbox = offset({globalPointer, "%counters"}, number(mailboxOffset), 1);
  if (random.oneIn(2))
    assign(load(i32, mailbox, 4));
  barrier();
  branch(expressions.binary("icmp eq", {i32, "%id"}, number(random.below(plan.items))), writing, rest);
  text.start(writing, count);
  store(expressions.compute(i32, {}, 1), mailbox, 4);
  jump(rest);
  text.start(rest, count);
  barrier();
  Value value = load(i32, mailbox, 4);
  value.kind.uniform = true;
  assign(value);
}

Value Body::moveBetweenLanes(const Value& value) {
  Generation generation = plan.subtarget.generation;
  auto flag = [&] { return Expressions::integer(i1, random.below(2)); };
  switch (random.below(generation == Generation::Gfx7 ? 4 : generation < Generation::Gfx10 ? 8 : 10)) {
  case 0:
    return expressions.intrinsic(value.type, "amdgcn.readfirstlane", {value});
  case 1:
  case 2: {
    Value own = expressions.binary("and", {i32, "%id"}, number(plan.subtarget.waveSize - 1));
    Value lane = expressions.intrinsic(i32, "amdgcn.readfirstlane", {own});
    if (random.oneIn(2))
      return expressions.intrinsic(value.type, "amdgcn.readlane", {value, lane});
    Value written = expressions.intrinsic(value.type, "amdgcn.readfirstlane", {expressions.compute(value.type, {}, 0)});
    Value target = random.oneIn(2) ? lane : number(random.below(plan.subtarget.waveSize));
    return expressions.intrinsic(value.type, "amdgcn.writelane", {written, target, value});
  }
  case 3:
    return expressions.intrinsic(i32, "amdgcn.ds.swizzle", {digest(value), number(random.below(0x8100))});
  case 4: {
    Value address = expressions.binary("shl", expressions.index(64, false), number(2));
    return expressions.intrinsic(i32, "amdgcn.ds.bpermute", {address, digest(value)});
  }
  case 8:
    return expressions.intrinsic(i32, "amdgcn.mov.dpp8", {digest(value), number(random.below(1 << 24))});
  case 9:
    return expressions.intrinsic(value.type, random.pick({"amdgcn.permlane16", "amdgcn.permlanex16"}),
                                 {expressions.compute(value.type, {}, 0),
                                  value,
                                  {i32, "%x"},
                                  number(random.next()),
                                  Expressions::integer(i1, 0),
                                  flag()});
  default:
    unsigned control = random.pick({random.below(0x100), 0x101 + random.below(15), 0x111 + random.below(15),
                                    0x121 + random.below(15), 0x140u, 0x141u});
    Value old = random.oneIn(2) ? expressions.constant(value.type) : expressions.compute(value.type, {}, 0);
    Value moved = expressions.intrinsic(
        value.type, "amdgcn.update.dpp",
        {old, value, number(control), number(random.pick({15, 15, 5})), number(random.pick({15, 15, 6})), flag()});
    Value other = expressions.compute(value.type, {}, 0);
    if (random.oneIn(3))
      std::swap(moved, other);
    return random.oneIn(3) ? expressions.intrinsic(value.type, random.pick({"smin", "umax"}), {moved, other})
                           : expressions.binary(random.pick({"add", "sub", "or", "and"}), moved, other);
  }
}

Value Body::combineLanes() {
  if (random.oneIn(3))
    return expressions.intrinsic(
        i32, concat("amdgcn.wave.reduce.", random.pick({"add", "and", "or", "xor", "min", "max", "umin", "umax"})),
        {expressions.compute(i32, {}, 1), number(0)});
  Value mask = expressions.intrinsic({Type::Integer, plan.subtarget.waveSize}, "amdgcn.ballot",
                                     {expressions.condition(random.oneIn(4))});
  switch (random.below(4)) {
  case 0:
    return expressions.intrinsic(i32, "amdgcn.mbcnt.lo", {expressions.cast("trunc", mask, i32), number(0)});
  case 1:
    return expressions.intrinsic(i1, "amdgcn.inverse.ballot", {expressions.binary("add", mask, mask)});
  case 2:
    return expressions.binary("icmp ne", mask, Expressions::integer(mask.type, 0));
  default:
    return mask;
  }
}

void Body::crossLane() {
  if (irreducible)
    return computeVariable();
  Value result =
      random.oneIn(4) ? combineLanes() : moveBetweenLanes(expressions.compute(random.oneIn(4) ? i64 : i32, {}, 1));
  result.kind.uniform = random.oneIn(2);
  assign(result);
}

/// Floats are small whole numbers, so that sums stay tight. On gfx11 every 16 lanes must hold the same.
Value Body::matrixFactor() {
  Type type = plan.matrix->factor;
  if (!type.isFloat() && plan.subtarget.generation != Generation::Gfx11)
    return expressions.compute(type, {}, 1);
  Value row = expressions.binary("and", {i32, "%id"}, number(15));
  Value pointer = offset({globalPointer, "%in"}, row, 16, 16 * random.below(64));
  return type.isFloat() ? expressions.cast("sitofp", load(type.integers(8), pointer, 16), type)
                        : load(type, pointer, 16);
}

/// The first two variables are accumulators. With lanes missing the product means nothing, but it must spoil no other
/// value, although the instruction ignores EXEC.
void Body::multiplyMatrices() {
  if (irreducible || (company == Company::SomeLanes && plan.subtarget.generation == Generation::Gfx11))
    return computeVariable();
  const Matrix& matrix = *plan.matrix;
  std::string name = concat("amdgcn.", matrix.name);
  Value total = random.oneIn(6) ? Value{matrix.accumulator, "zeroinitializer"} : text.variables[random.below(2)];
  for (int round = random.between(1, 3); round; --round) {
    Value a = matrixFactor();
    Value b = matrixFactor();
    auto flag = [&] { return Expressions::integer(i1, random.below(2)); };
    if (matrix.name.starts_with("mfma"))
      total = expressions.intrinsic(total.type, name, {a, b, total, number(0), number(0), number(0)});
    else if (total.type.isFloat())
      total = expressions.intrinsic(total.type, name, {a, b, total});
    else
      total = expressions.intrinsic(total.type, name, {flag(), a, flag(), b, total, flag()});
  }
  if (company == Company::SomeLanes)
    store(expressions.resize(total, 1), offset({globalPointer, "%mine"}, number(sinkOffset), 1), 8);
  else
    text.variables[random.below(2)].name = total.name;
}

} // namespace swell::fuzz
