// Branches, calls, barriers, and the operations that have no effect on values.

#include "check/semantics/semantics.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::check {
namespace {

void nothing(Wave&, const Operation&) {}

void branch(Wave& wave, const Operation& operation) {
  if (operation.operands.empty())
    return wave.follow(0, wave.active);
  Lanes taken;
  for (unsigned lane : wave.active)
    taken.mask |= wave.decide(*wave.in(operation, 0, lane), "a condition") << lane;
  wave.noteBranch(taken);
  wave.follow(0, taken);
  wave.follow(1, {wave.active.mask & ~taken.mask});
}

/// The first edge is the default; the others go with the operands after the first.
void switchOn(Wave& wave, const Operation& operation) {
  unsigned limbs = operation.operands[0].type.limbs();
  for (unsigned lane : wave.active) {
    const Scalar* value = wave.in(operation, 0, lane);
    for (unsigned limb = 0; limb < limbs; ++limb)
      wave.decide(value[limb], "a condition");
    auto matches = [&](unsigned edge) {
      return std::equal(value, value + limbs, wave.in(operation, edge, lane),
                        [](const Scalar& a, const Scalar& b) { return a.bits == b.bits; });
    };
    unsigned edge = operation.operands.size() - 1;
    while (edge && !matches(edge))
      --edge;
    wave.follow(edge, {uint64_t(1) << lane});
  }
}

bool fits(const Function& callee, const Operation& operation) {
  if (callee.parameters.size() + 1 != operation.operands.size())
    return false;
  return llvm::all_of(llvm::zip(callee.parameters, operation.operands), [](const auto& pair) {
    const auto& [parameter, argument] = pair;
    return parameter.value.type.bits == argument.type.bits && parameter.value.type.count == argument.type.count;
  });
}

/// The last operand is the callee.
void call(Wave& wave, const Operation& operation) {
  const Program& program = wave.dispatch.program;
  auto calleeOf = [&](unsigned lane) { return wave.in(operation.operands.back(), lane); };
  const Scalar& first = *calleeOf(*wave.active);
  if (first.object >= program.symbols.size() || !program.symbols[first.object].function)
    undecided("a call goes to no function");
  const Function& callee = program.functions[*program.symbols[first.object].function];
  if (!callee.blocks.empty() && (!fits(callee, operation) || callee.resultScalars != operation.result.type.scalars()))
    undecided("a call does not match the type of ", callee.name);
  Lanes lanes;
  for (unsigned lane : wave.active)
    if (wave.decide(*calleeOf(lane), "a callee") == first.bits)
      lanes.mask |= uint64_t(1) << lane;
  wave.call(callee, operation, lanes);
}

void assume(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    if (!wave.decide(*wave.in(operation, 0, lane), "an assumption"))
      undecided("an assumption is false");
}

void fence(Wave& wave, const Operation& operation) {
  wave.synchronise();
  if (operation.flags.acquire)
    wave.acquireTime = wave.dispatch.time;
}

void barrier(Wave& wave, const Operation&) {
  wave.arriveAtBarrier();
}
void trap(Wave&, const Operation&) {
  undecided("it traps");
}

constexpr Meaning meanings[] = {
    {"br", branch},
    {"switch", switchOn},
    {"call", call},
    {"ret", [](Wave& wave, const Operation& operation) { wave.returnFrom(operation); }},
    {"unreachable", [](Wave&, const Operation&) { undecided("it reaches unreachable"); }},
    {"fence", fence},
    {"llvm.assume", assume},
    {"llvm.trap", trap},
    {"llvm.debugtrap", trap},
    {"llvm.ubsantrap", trap},
    {"llvm.amdgcn.s.barrier", barrier},
    {"llvm.amdgcn.s.barrier.signal", nothing},
    {"llvm.amdgcn.s.barrier.wait", barrier},
    {"llvm.amdgcn.wave.barrier", fence},
    {"llvm.donothing", nothing},
    {"llvm.sideeffect", nothing},
    {"llvm.fake.use", nothing},
    {"llvm.var.annotation", nothing},
    {"llvm.experimental.convergence.", nothing},
    {"llvm.prefetch", nothing},
    {"llvm.invariant.end", nothing},
    {"llvm.experimental.noalias.scope.decl", nothing},
    {"llvm.amdgcn.buffer.wbinvl1", nothing},
    {"llvm.amdgcn.buffer.wbinvl1.", nothing},
    {"llvm.amdgcn.iglp.opt", nothing},
    {"llvm.amdgcn.s.dcache.inv", nothing},
    {"llvm.amdgcn.s.dcache.inv.vol", nothing},
    {"llvm.amdgcn.s.dcache.wb", nothing},
    {"llvm.amdgcn.s.dcache.wb.vol", nothing},
    {"llvm.amdgcn.s.decperflevel", nothing},
    {"llvm.amdgcn.s.incperflevel", nothing},
    {"llvm.amdgcn.s.nop", nothing},
    {"llvm.amdgcn.s.prefetch.data", nothing},
    {"llvm.amdgcn.s.sendmsg", nothing},
    {"llvm.amdgcn.s.setprio", nothing},
    {"llvm.amdgcn.s.sleep", nothing},
    {"llvm.amdgcn.s.sleep.var", nothing},
    {"llvm.amdgcn.s.wait.", nothing},
    {"llvm.amdgcn.s.waitcnt", nothing},
    {"llvm.amdgcn.sched.", nothing},
};

} // namespace

std::span<const Meaning> controlMeanings() {
  return meanings;
}

} // namespace swell::check
