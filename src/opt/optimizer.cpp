// The order of the optimiser's passes. Each repetition has a small, fixed limit.

#include "opt/optimizer.h"

#include "opt/passes.h"
#include "opt/rules/rewriter.h"

namespace swell::opt {

using namespace ir;

namespace {

constexpr unsigned maxTidyRounds = 4;
constexpr unsigned maxInlineRounds = 3; ///< inlining can turn an indirect call into a direct one
constexpr unsigned maxUnrollRounds = 6;

void applyAllRules(Function& function) {
  static const RuleIndex rules{vectorRules(),    algebraRules(), arithmeticRules(), castRules(),
                               conditionRules(), floatRules(),   memoryRules(),     phiRules()};
  applyRules(function, rules);
}

enum Step : uint8_t {
  Slots,
  Spaces,
  Copies,
  Rules,
  DeadCode,
  Branches,
  Selects,
  Thread,
  Unroll,
  Rotate,
  Loads,
  LateSelects,
  UnrollPartly,
  Inline
};

// clang-format off
constexpr Pass passes[] = {
    // name                  function                 level  needs
    {"opt-slots",            promoteStackSlots,       1,     Form::Shaped},
    {"opt-address-spaces",   inferAddressSpaces,      1,     Form::Shaped},
    {"opt-constant-copies",  bypassConstantCopies,    1,     Form::Shaped},
    {"opt-rules",            applyAllRules,           1,     Form::Shaped},
    {"opt-dead-code",        removeDeadCode,          1,     Form::Shaped},
    {"opt-branches",         simplifyBranches,        1,     Form::Shaped},
    {"opt-selects",          mergeAndConvertBranches, 1,     Form::Shaped},
    {"opt-thread",           threadJumps,             1,     Form::Shaped},
    {"opt-unroll",           unrollFully,             1,     Form::Shaped},
    {"opt-rotate",           rotateLoops,             1,     Form::Shaped},
    {"opt-loads",            removeRedundantLoads,    1,     Form::Shaped},
    {"opt-late-selects",     mergeAndConvertBranches, 1,     Form::Divergent},
    {"opt-unroll-partly",    unrollPartly,            1,     Form::Divergent},
};
// clang-format on
static_assert(std::size(passes) == Inline);

class Sequence {
public:
  Sequence(Function& function, AfterPass afterPass) : function(function), afterPass(afterPass) {}

  ChangedControlFlow run(Step step) {
    const bool changed = passes[step].run(function);
    afterPass(step);
    return changed;
  }

  ChangedControlFlow inlineCalls(Inliner& inliner, bool onlyForced) {
    bringInto(Form::Shaped, function);
    const bool changed = inliner.inlineCalls(function, onlyForced);
    if (changed)
      function.analyses = {};
    bringInto(Form::Shaped, function);
    afterPass(Inline);
    return changed;
  }

  /// Clears up after a pass that has copied code.
  void tidy() {
    for (unsigned round = 0; round < maxTidyRounds; ++round) {
      run(Slots);
      run(Rules);
      bool changed = run(Branches);
      changed |= run(Selects);
      changed |= run(Thread);
      if (!changed)
        break;
    }
  }

  void unroll() {
    for (unsigned round = 0; round < maxUnrollRounds && run(Unroll); ++round)
      tidy();
  }

private:
  Function& function;
  AfterPass afterPass;
};

} // namespace

std::span<const Pass> optimizerPasses() {
  return passes;
}

std::vector<std::string_view> optimizerPassNames() {
  std::vector<std::string_view> names;
  for (const Pass& pass : passes)
    names.push_back(pass.name);
  names.emplace_back("opt-inline");
  return names;
}

void simplifyFunction(Function& function, Inliner& inliner, bool isMinimal, AfterPass afterPass) {
  Sequence sequence(function, afterPass);
  if (isMinimal || function.attribute("optnone")) {
    sequence.inlineCalls(inliner, true);
  } else {
    sequence.tidy();
    for (unsigned round = 0; round < maxInlineRounds && sequence.inlineCalls(inliner, false); ++round)
      sequence.tidy();
    sequence.run(Spaces);
    sequence.unroll();
    sequence.run(DeadCode);
  }
  function.compact();
}

void finishFunction(Function& function, AfterPass afterPass) {
  if (function.attribute("optnone"))
    return;
  Sequence sequence(function, afterPass);
  sequence.run(Spaces);
  sequence.run(Copies);
  sequence.run(Rotate);
  sequence.run(Loads);
  sequence.tidy();
  const bool hasNewSelects = sequence.run(LateSelects);
  const bool hasNewCopies = sequence.run(UnrollPartly);
  if (hasNewCopies)
    sequence.run(Loads);
  if (hasNewSelects || hasNewCopies)
    sequence.run(Rules);
  sequence.run(DeadCode);
  function.compact();
}

} // namespace swell::opt
