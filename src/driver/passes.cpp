// The passes that take one function from imported IR to bytes.

#include "driver/passes.h"

#include "combine/combine.h"
#include "driver/stopwatch.h"
#include "finish/finish.h"
#include "ir/analysis/divergence.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "linearize/linearize.h"
#include "lower/pipeline.h"
#include "mir/analysis/pressure_peak.h"
#include "mir/dead_code.h"
#include "mir/printer.h"
#include "mir/verifier.h"
#include "opt/optimizer.h"
#include "regalloc/regalloc.h"
#include "schedule/schedule.h"
#include "select/abi/abi.h"
#include "select/select.h"
#include "support/error.h"

#include <algorithm>

namespace swell::driver {

namespace {

using enum mir::Bank;
using enum mir::Preserved;

/// A function on its way through the back end.
struct Unit {
  ir::Function& function;
  mir::Function& machine;
  const Options& options;
  CompiledFunction& result;
  mir::Analyses analyses{machine};
  regalloc::Allocation allocation{.check = options.verify};
  mir::Code code;
  std::vector<uint32_t> peakLocations;
};

/// What a pass leaves, and so how to print and verify it.
enum class Form : uint8_t { Ir, IrWithDivergence, LaneGraph, WaveGraph, Code, Bytes };

struct MachinePass {
  std::string_view name;
  void (*run)(Unit&);
  unsigned level; ///< the lowest `-O` level that runs it
  Form form;
  mir::Preserved preserved = mir::Preserved::Nothing;
};

template <void (*pass)(mir::Function&)>
void onMachine(Unit& unit) {
  pass(unit.machine);
}

template <void (*pass)(mir::Function&, mir::Analyses&)>
void onMachine(Unit& unit) {
  pass(unit.machine, unit.analyses);
}

template <auto pass, mir::Bank bank>
void onBank(Unit& unit) {
  pass(unit.machine, unit.analyses, unit.allocation, bank);
}

template <void (*pass)(mir::Code&)>
void onCode(Unit& unit) {
  pass(unit.code);
}

void selectInstructions(Unit& unit) {
  select::configure(unit.function, unit.machine);
  mir::Limits& limits = unit.machine.limits;
  const mir::Limits unsqueezed = limits;
  if (unit.options.maxVgprs)
    limits.vgprs = std::min<unsigned>(limits.vgprs, unit.options.maxVgprs);
  if (unit.options.maxSgprs)
    limits.sgprs = std::min<unsigned>(limits.sgprs, unit.options.maxSgprs);
  select::selectInstructions(unit.function, unit.machine);
  // The calling convention takes the first 34 scalars, and a call needs some beyond them.
  constexpr unsigned sgprsForCalls = 48;
  auto jumpsAway = [](const mir::Block& block) { return block.terminator().is(mir::Pseudo::TailCall); };
  if (unit.machine.frame.hasCalls || std::ranges::any_of(unit.machine.blocks, jumpsAway))
    limits.sgprs = std::clamp<unsigned>(sgprsForCalls, limits.sgprs, unsqueezed.sgprs);
}

void scheduleInstructions(Unit& unit) {
  using enum schedule::Effort;
  constexpr schedule::Effort byLevel[] = {Measure, Reorder, Search};
  schedule::scheduleFunction(unit.machine, unit.analyses, byLevel[std::min(unit.options.optimization, 2u)]);
}

void findPeak(Unit& unit) {
  if (unit.options.findPressurePeaks && !unit.function.module->files.empty())
    unit.peakLocations = findPressurePeak(unit.machine, unit.analyses.liveness());
}

void buildCode(Unit& unit) {
  unit.code = regalloc::buildCode(unit.machine, unit.analyses, unit.allocation);
}

void encode(Unit& unit) {
  unit.result.code = emit::encodeFunction(unit.function, unit.machine, unit.code, unit.options.needsListing());
  unit.result.code.peakLocations = std::move(unit.peakLocations);
  if (unit.options.findPressurePeaks)
    unit.result.code.hotLoops = emit::findHotLoops(unit.code);
  unit.result.code.hasDynamicObjects = unit.machine.frame.hasDynamicObjects;
}

/// These follow `lower::passes()`.
// clang-format off
constexpr MachinePass machinePasses[] = {
    // name               function                                      level  leaves           analyses kept
    {"select",            selectInstructions,                           0,     Form::LaneGraph, Nothing},
    {"combine",           onMachine<combine::combineInstructions>,      1,     Form::LaneGraph, ControlFlow},
    {"form-tuples",       onMachine<combine::formTuples>,               1,     Form::LaneGraph, ControlFlow},
    {"sweep",             onMachine<mir::removeDeadCode>,               0,     Form::LaneGraph, ControlFlow},
    {"pipeline-loops",    onMachine<schedule::pipelineMatrixLoops>,     2,     Form::LaneGraph, Nothing},
    {"schedule",          scheduleInstructions,                         0,     Form::LaneGraph, All},
    {"split-tuples",      onMachine<combine::splitTuples>,              1,     Form::LaneGraph, ControlFlow},
    {"mode-switches",     onMachine<schedule::insertModeSwitches>,      0,     Form::LaneGraph, ControlFlow},
    {"find-peak",         findPeak,                                     0,     Form::LaneGraph, All},
    {"prepare-agprs",     onBank<regalloc::prepareBank, Accumulator>,   0,     Form::LaneGraph, ControlFlow},
    {"allocate-agprs",    onBank<regalloc::allocateBank, Accumulator>,  0,     Form::LaneGraph, Nothing},
    {"prepare-vectors",   onBank<regalloc::prepareBank, Vector>,        0,     Form::LaneGraph, ControlFlow},
    {"allocate-vectors",  onBank<regalloc::allocateBank, Vector>,       0,     Form::LaneGraph, Nothing},
    {"return-last",       onMachine<linearize::moveReturnToEnd>,        0,     Form::LaneGraph, Nothing},
    {"linearize",         onMachine<linearize::linearize>,              0,     Form::WaveGraph, Nothing},
    {"prepare-scalars",   onBank<regalloc::prepareBank, Scalar>,        0,     Form::WaveGraph, ControlFlow},
    {"allocate-scalars",  onBank<regalloc::allocateBank, Scalar>,       0,     Form::WaveGraph, Nothing},
    {"build-code",        buildCode,                                    0,     Form::Code},
    {"peepholes",         onCode<finish::applyPeepholes>,               1,     Form::Code},
    {"exec-code",         onCode<finish::simplifyExecCode>,             1,     Form::Code},
    {"encodings",         onCode<finish::chooseEncodings>,              0,     Form::Code},
    {"dual-issue",        onCode<finish::pairInstructions>,             2,     Form::Code},
    {"fill-stalls",       onCode<finish::fillStalls>,                   2,     Form::Code},
    {"waits",             onCode<finish::insertWaits>,                  0,     Form::Code},
    {"hazards",           onCode<finish::resolveHazards>,               0,     Form::Code},
    {"clauses",           onCode<finish::formClauses>,                  1,     Form::Code},
    {"alu-delays",        onCode<finish::insertAluDelays>,              1,     Form::Code},
    {"long-branches",     onCode<finish::relaxBranches>,                0,     Form::Code},
    {"encode",            encode,                                       0,     Form::Bytes},
};
// clang-format on

std::string print(const Unit& unit, Form form) {
  if (form <= Form::IrWithDivergence)
    return ir::print(unit.function);
  return form <= Form::WaveGraph
             ? toString(unit.machine)
             : emit::encodeFunction(unit.function, unit.machine, unit.code, true).definition.listing;
}

void verify(const Unit& unit, Form form) {
  if (form <= Form::IrWithDivergence)
    ir::verify(unit.function);
  if (form == Form::IrWithDivergence)
    ir::verifyDivergence(unit.function);
  if (form == Form::LaneGraph || form == Form::WaveGraph)
    mir::verify(unit.machine, form == Form::LaneGraph ? mir::Graph::Lane : mir::Graph::Wave);
}

/// Prints and verifies what pass `name` has left, as far as the options ask.
void inspect(const Unit& unit, std::string_view name, Form form) {
  const Options& options = unit.options;
  if (options.printsAfter(name))
    append(unit.result.listings, "; ", unit.function.name(), " after ", name, '\n', print(unit, form), '\n');
  if (!options.verify)
    return;
  try {
    verify(unit, form);
  } catch (const Error& error) {
    fail(error.what(), ", after pass '", name, "'");
  }
}

Form formAfter(const opt::Pass& pass) {
  return pass.form == ir::Form::LoopClosed ? Form::IrWithDivergence : Form::Ir;
}

Form formBefore(const MachinePass& pass) {
  return &pass == machinePasses ? Form::IrWithDivergence : (&pass - 1)->form;
}

/// Runs the pass of this name on the `form` that the `previous` one left, and says what it leaves.
Form runPass(Unit& unit, std::string_view name, std::string_view previous, Form form) {
  const bool isIr = form <= Form::IrWithDivergence;
  const std::span<const opt::Pass> irPasses = name.starts_with("opt-") ? opt::optimizerPasses() : lower::passes();
  const auto irPass = std::ranges::find(irPasses, name, &opt::Pass::name);
  const auto pass = std::ranges::find(machinePasses, name, &MachinePass::name);
  const bool isIrPass = irPass != irPasses.end();
  const bool isMachinePass = pass != std::end(machinePasses);
  if (name == "abi" || name == "opt-inline" || (isMachinePass && pass->form >= Form::Code))
    fail("pass '", name, "' needs more than a listing holds");
  if (!isIrPass && !isMachinePass)
    fail("there is no pass '", name, "'");
  if (isIr != (isIrPass || pass == machinePasses))
    fail("pass '", name, "' does not take ", isIr ? "IR" : "machine SSA");
  if (isIrPass) {
    irPass->run(unit.function);
    return formAfter(*irPass);
  }
  if (name.starts_with("allocate-") && previous != (pass - 1)->name)
    fail("pass '", name, "' needs '", (pass - 1)->name, "' just before it");
  if (isIr)
    opt::bringInto(ir::Form::LoopClosed, unit.function);
  verify(unit, formBefore(*pass));
  pass->run(unit);
  unit.analyses.keepOnly(pass->preserved);
  return pass->form;
}

} // namespace

std::vector<std::string_view> functionPassNames() {
  std::vector<std::string_view> names;
  for (const opt::Pass& pass : lower::passes())
    names.push_back(pass.name);
  for (const MachinePass& pass : machinePasses)
    names.push_back(pass.name);
  return names;
}

void compileFunction(ir::Function& function, const Options& options, CompiledFunction& result,
                     std::span<double> seconds, llvm::function_ref<void()> afterPass) {
  mir::Function machine(function.subtarget);
  Unit unit{function, machine, options, result};
  inspect(unit, "import", Form::Ir);
  size_t index = 0;
  auto step = [&](const auto& pass, auto& subject, Form form) {
    double& total = seconds[index++];
    if (options.optimization >= pass.level) {
      std::optional<Stopwatch> stopwatch;
      if (options.timePasses)
        stopwatch.emplace();
      pass.run(subject);
      total += stopwatch ? stopwatch->lap() : 0;
      inspect(unit, pass.name, form);
    }
    afterPass();
  };
  for (const opt::Pass& pass : lower::passes())
    step(pass, function, formAfter(pass));
  for (const MachinePass& pass : machinePasses) {
    step(pass, unit, pass.form);
    unit.analyses.keepOnly(pass.preserved);
  }
  function.discardBody();
}

std::string runPasses(ir::Function& function, mir::Function& machine, std::span<const std::string> names) {
  const Options options{.verify = true};
  CompiledFunction result;
  Unit unit{function, machine, options, result};
  Form form = machine.blockCount() ? Form::WaveGraph : Form::Ir; // each has the weaker checks of its kind
  verify(unit, form);
  for (std::string_view previous; const std::string& name : names) {
    form = runPass(unit, name, std::exchange(previous, name), form);
    inspect(unit, name, form);
  }
  return print(unit, form);
}

} // namespace swell::driver
