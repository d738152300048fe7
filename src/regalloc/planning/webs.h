#pragma once

#include "regalloc/lifetimes.h"

namespace swell::regalloc {

using WebId = Index<struct WebTag>;

/// Values that need no copies between them if each lies at its offset from one base register.
struct Web {
  /// From position `at` until the next step, the members hold these dwords, as bits. The last step holds none.
  struct Step {
    Position at;
    uint32_t dwords;
  };

  llvm::SmallVector<Step, 4> steps;
  uint8_t width = 0; ///< that of its widest member, or 0 once it has become part of another web
  uint8_t loopDepth = 0;
  bool crossesCall = false;
  bool isCarried = false;         ///< round a loop, by a phi
  bool startsFixed = false;       ///< a member is defined where `demanded` puts it
  Register demanded = noRegister; ///< the base that an instruction asks for
};

/// The webs of one bank. Every tuple is in one; a single register only if it is copied, tied or fixed.
class Webs {
public:
  struct Member {
    WebId web;
    uint8_t offset = 0;
  };

  Webs(const mir::Function& function, const mir::Liveness& liveness, const mir::LoopForest& loops,
       const Lifetimes& lifetimes, unsigned usableRegisters);

  Member memberOf(mir::Value value) const { return members[value]; }
  const Web& operator[](WebId id) const { return webs[id]; }
  IndexRange<WebId> ids() const { return {webs.size()}; }

private:
  friend class Coalescer;

  IndexMap<mir::Value, Member> members;
  IndexMap<WebId, Web> webs;
};

/// The source whose register an instruction's result takes in a shorter encoding, if it has one.
std::optional<unsigned> accumulatorOf(const mir::Instruction& instruction);

} // namespace swell::regalloc
