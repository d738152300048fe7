// A walk that hands out registers as values are defined cannot see which gaps a wide tuple will need later. So tuples
// are packed ahead of it, into a matrix of registers against positions, by priority as in Chow and Hennessy (TOPLAS
// 1990): those of the deepest loops first, and of those the widest. Single registers then fill the gaps, during the
// walk.

#include "regalloc/planning/planner.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

namespace {

/// The bases from which one of `dwords`, given as bits, falls on one of `registers`.
RegisterMask basesThatHit(const RegisterMask& registers, uint32_t dwords) {
  RegisterMask bases;
  while (dwords) {
    const unsigned first = std::countr_zero(dwords);
    const unsigned count = std::countr_one(dwords >> first);
    RegisterMask run = registers >> first;
    for (unsigned covered = 1; covered < count; covered *= 2)
      run = run | run >> std::min(covered, count - covered);
    bases = bases | run;
    dwords &= ~llvm::maskTrailingOnes<uint32_t>(first + count);
  }
  return bases;
}

} // namespace

Planner::Planner(const Function& function, Bank bank, const Lifetimes& lifetimes, const Webs& webs,
                 const RegisterSupply& supply)
    : function(function), bank(bank), lifetimes(lifetimes), webs(webs), usable(supply.usable),
      parities(function, bank, webs), interference(lifetimes.positionCount()), bookings(webs.ids().count) {
  for (Position call : lifetimes.callPositions())
    interference.book(~supply.preserved, call, call + 1);
  packTuples(supply);
}

void Planner::packTuples(const RegisterSupply& supply) {
  std::vector<std::pair<uint64_t, WebId>> order;
  for (WebId id : webs.ids()) {
    const Web& web = webs[id];
    const bool isDemanded = web.demanded != noRegister;
    if (web.width == 0 || web.steps.empty() || (web.width == 1 && !isDemanded))
      continue;
    const uint32_t rank = (web.startsFixed + isDemanded) << 16 | web.loopDepth << 8 | web.width;
    order.emplace_back(uint64_t(~rank) << 32 | web.steps.front().at, id);
  }
  std::ranges::sort(order);
  auto settle = [&](WebId id, Register base) {
    if (base != noRegister) {
      book(id, base, 0);
      bookings[id].isExclusive = true;
    }
  };
  // A web that cannot have what it demands waits for the other demands, lest it take theirs and they the next one's.
  std::vector<WebId> others;
  for (auto [rank, id] : order) {
    const Web& web = webs[id];
    if (web.demanded != noRegister && web.demanded + web.width <= RegisterMask::capacity &&
        (web.startsFixed || !blockedBases(web.steps, 0, UINT32_MAX).has(web.demanded)))
      settle(id, web.demanded);
    else
      others.push_back(id);
  }
  const auto parity = parities.wantsEvenTuples() ? std::optional(false) : std::nullopt;
  for (WebId id : others) {
    const Web& web = webs[id];
    const RegisterMask bases = basesIn(web.crossesCall ? supply.usable : supply.cheap, web.width);
    settle(id, lowest(bases - blockedBases(web.steps, 0, UINT32_MAX), parity));
  }
}

/// The aligned places for `width` dwords that lie wholly in `registers`.
RegisterMask Planner::basesIn(const RegisterMask& registers, unsigned width) const {
  if (width == 1)
    return registers;
  const RegisterMask aligned = RegisterMask::multiplesOf(function.alignmentOf(bank, width));
  return (aligned & (registers >> (width - 1))) - basesThatHit(~registers, llvm::maskTrailingOnes<uint32_t>(width));
}

RegisterMask Planner::blockedBases(std::span<const Web::Step> steps, Position from, Position until) const {
  RegisterMask blocked;
  for (size_t index = 0; index + 1 < steps.size() && steps[index].at < until; ++index) {
    const Web::Step& step = steps[index];
    if (step.dwords)
      blocked =
          blocked | basesThatHit(booked(std::max(step.at, from), std::min(steps[index + 1].at, until)), step.dwords);
  }
  return blocked;
}

Register Planner::lowest(const RegisterMask& bases, std::optional<bool> parity) const {
  const RegisterMask even = RegisterMask::multiplesOf(2);
  const RegisterMask matching = !parity ? bases : *parity ? bases - even : bases & even;
  return bases.any() ? (matching.any() ? matching : bases).next(0) : noRegister;
}

Register Planner::longestStay(std::span<const Web::Step> steps, const RegisterMask& bases, Position now,
                              std::optional<bool> parity) const {
  if (!bases.any() || steps.empty())
    return lowest(bases, parity);
  for (Position stay = std::max(steps.back().at, now) - now; stay > 0; stay /= 2)
    if (Register base = lowest(bases - blockedBases(steps, now, now + stay), parity); base != noRegister)
      return base;
  return lowest(bases, parity);
}

void Planner::book(WebId id, Register base, Position from) {
  bookings[id].base = base;
  std::span<const Web::Step> steps = webs[id].steps;
  for (size_t index = 0; index + 1 < steps.size(); ++index)
    if (steps[index].dwords)
      interference.book(RegisterMask::ofBits(steps[index].dwords, base), std::max(steps[index].at, from),
                        steps[index + 1].at);
}

Register Planner::homeOf(Value value) const {
  auto [web, offset] = webs.memberOf(value);
  return web && bookings[web].base != noRegister ? bookings[web].base + offset : noRegister;
}

bool Planner::hasBooked(Value value, Position position) const {
  auto [web, offset] = webs.memberOf(value);
  if (!web || !bookings[web].isExclusive)
    return false;
  auto next = std::ranges::upper_bound(webs[web].steps, position, {}, &Web::Step::at);
  return next != webs[web].steps.begin() && (next[-1].dwords >> offset & 1);
}

bool Planner::isPartOfTuple(Value value) const {
  WebId web = webs.memberOf(value).web;
  return web && webs[web].width > 1;
}

Register Planner::bestPlace(Value value, const RegisterMask& free, Position now) {
  const std::optional<bool> parity = parities.wantedBy(value);
  if (auto [id, offset] = webs.memberOf(value); id && bookings[id].base == noRegister) {
    const Web& web = webs[id];
    const auto parityOfBase = parity ? std::optional(*parity != bool(offset % 2)) : parity;
    if (Register base = longestStay(web.steps, basesIn(free, web.width), now, parityOfBase); base != noRegister)
      return base + offset;
  }
  const unsigned dwords = function.values[value].dwords;
  const Web::Step alone[] = {{now, llvm::maskTrailingOnes<uint32_t>(dwords)},
                             {std::max(lifetimes[value].end, now + 1), 0}};
  return longestStay(alone, basesIn(free, dwords), now, parity);
}

Register Planner::betterPlaceInLoop(Value phi, const RegisterMask& free, Position now, Position end) {
  const WebId id = webs.memberOf(phi).web;
  if (bookings[id].isExclusive || function.values[phi].dwords != webs[id].width)
    return noRegister;
  return lowest(basesIn(free, webs[id].width) - blockedBases(webs[id].steps, now, end), parities.wantedBy(phi));
}

// A web follows a member that takes all of its width, but one that goes round a loop must come back to its phi.
void Planner::defined(Value value, Register first, Position now) {
  parities.settle(value, first);
  auto [id, offset] = webs.memberOf(value);
  if (!id || first == homeOf(value))
    return;
  const Web& web = webs[id];
  const bool leads =
      function.values[value].dwords == web.width && (!web.isCarried || lifetimes[value].definition->is(Pseudo::Phi));
  const int base = first - offset;
  if ((leads || bookings[id].base == noRegister) && base >= 0 && basesIn(usable, web.width).has(base)) {
    bookings[id].isExclusive = !blockedBases(web.steps, now, UINT32_MAX).has(base);
    book(id, base, now);
  }
}

} // namespace swell::regalloc
