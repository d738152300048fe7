#pragma once

#include "ir/module.h"
#include "opt/pass.h"

namespace swell::opt {

/// Orders a module's functions bottom-up, and inlines those that are finished into the others. The functions of one
/// level depend only on lower ones, so they may be worked on at the same time, with the same result.
class Inliner {
public:
  explicit Inliner(ir::Module& module);

  /// Declares the current level finished, and returns the next; it is empty after the last.
  std::span<ir::Function* const> nextLevel();

  /// Inlines what pays into a shaped function of the current level; with `onlyForced`, only what is `alwaysinline`.
  ChangedControlFlow inlineCalls(ir::Function& caller, bool onlyForced);

private:
  struct Facts {
    uint32_t level = 0;
    uint32_t calls = 0;  ///< of it, in the input
    uint64_t growth = 0; ///< the values that were inlined into it
    uint64_t cost = 0;
    uint32_t depth = 0; ///< of the calls that were inlined into it
    /// Those of the code that was inlined into it. Until its level is finished, they count on from the module's.
    std::vector<ir::SourceLocation> locations;
    bool isInlinable = false; ///< never before it is finished
    bool isForced = false;
    bool hasDeferredCalls = false; ///< which are to be inlined once it has been
  };

  void summarize(const ir::Function& function);
  void publishLocations(ir::Function& function, uint32_t first);
  bool isCalledOnce(ir::SymbolId symbol) const;
  const ir::Function* chooseCallee(const ir::Function& caller, ir::Value call, bool onlyForced);
  bool inlineCallsIn(ir::Function& caller, ir::Block block, bool onlyForced, std::vector<ir::Block>& pending);

  ir::Module& module;
  IndexMap<ir::SymbolId, Facts> facts;
  std::vector<std::vector<ir::Function*>> levels;
  size_t levelsBegun = 0;
  uint64_t budget = 0;    ///< how many more values inlining may add to the module
  uint64_t allowance = 0; ///< the share of each function of the current level
};

} // namespace swell::opt
