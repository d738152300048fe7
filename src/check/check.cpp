#include "check/check.h"

#include "check/gpu_trial.h"
#include "check/machine.h"
#include "check/recipe.h"
#include "support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace swell::check {
namespace {

/// A launch may take this many times the steps of a search.
constexpr double launchAllowance = 500;
/// How much longer the search goes on while it has nothing to compare.
constexpr unsigned persistence = 8;
constexpr unsigned mostLeadsToSide = 4;

/// The checking of one function.
class Session {
public:
  Session(const Program& program, const Subject& subject, const Machine& machine, const Options& options)
      : program(program), subject(subject), machine(machine), options(options),
        survey(program, *subject.kernel, machine.hardware()), covered(program.blockCount),
        explored(program.blockCount) {
    result.name = subject.name;
  }

  void runLaunches() {
    for (const emulator::Launch& launch : options.launches) {
      if (launch.kernel != subject.kernel->name || result.verdict == Verdict::Differ)
        continue;
      Input input = inputOf(launch, program, *subject.kernel, machine.hardware());
      auto limit = static_cast<uint64_t>(launchAllowance * options.effort * 1e6);
      Outcome outcome = interpret(program, *subject.kernel, input, machine.hardware(), limit);
      judge(input, outcome, true);
    }
  }

  /// Tries fresh recipes, variations of those that reached new blocks, and leads to branches that none has taken.
  /// Every choice depends on the IR alone.
  void search(bool lenient) {
    Random random(options.seed);
    auto budget = static_cast<uint64_t>(options.effort * 1e6);
    uint64_t spent = 0;
    for (unsigned attempt = 0; result.verdict != Verdict::Differ; ++attempt) {
      unsigned stretch = tried || lenient ? 1 : persistence;
      if (spent >= budget * stretch || attempt >= options.mostAttempts ||
          (lenient && survey.isSilent && !tried && attempt >= openingRecipes && isCovered(explored)) ||
          (tried >= options.fewestInputs && isCovered(covered)))
        break;
      Recipe recipe = nextRecipe(random);
      if (lenient)
        recipe.groups = {1, 1, 1};
      Input input = makeInput(recipe, survey);
      input.lenient = lenient;
      input.name = concat("attempt ", attempt);
      Outcome outcome = interpret(program, *subject.kernel, input, machine.hardware(), stepLimit(input, budget, spent));
      provideLds(input, outcome);
      spent += outcome.steps;
      bool explores = !outcome.outOfSteps && addTo(explored, outcome.reached);
      if (judge(input, outcome, tried < options.fewestInputs) || explores)
        promising.push_back(recipe);
      if (!outcome.outOfSteps)
        collectLeads(recipe, outcome);
    }
  }

  Result finish() {
    forEachBlock([&](uint32_t block) {
      ++result.blocks;
      result.blocksReached += covered[block];
    });
    if (result.verdict == Verdict::Undecided && (result.values || keptSilence))
      result.verdict = Verdict::Agree;
    if (result.verdict == Verdict::Undecided && !obstacles.empty()) {
      auto commonest =
          llvm::max_element(obstacles, [](const auto& a, const auto& b) { return a.second.weight < b.second.weight; });
      result.report = commonest->first;
      if (commonest->second.place)
        append(result.report, "\n  at: ", describe(*commonest->second.place));
    }
    return result;
  }

  /// The first difference on a lenient input, which proves no fault.
  std::string lenientMismatch;

private:
  struct Lead {
    Recipe recipe;
    uint64_t steps = 0; ///< of the attempt that found it
  };
  struct Obstacle {
    uint64_t weight = 0;
    const Operation* place = nullptr;
  };

  Recipe nextRecipe(Random& random) {
    std::erase_if(leads, [&](const auto& entry) { return sidesTaken[entry.first]; });
    // Until there is something to compare, leads come before all else.
    if (!leads.empty() && (!tried || (freshRecipes >= openingRecipes && random.oneIn(2)))) {
      auto cheapest = std::ranges::min_element(leads, {}, [](const auto& entry) { return entry.second.steps; });
      bool isFirstTry = ++leadsFollowed[cheapest->first] == 1;
      Recipe recipe = leads.extract(cheapest).mapped().recipe;
      return isFirstTry ? withFewestItems(recipe, survey, random) : recipe;
    }
    if (freshRecipes < openingRecipes || promising.empty() || random.oneIn(4))
      return freshRecipe(survey, freshRecipes++, random);
    // Later finds are the deeper ones.
    return varied(promising[std::max(random.below(promising.size()), random.below(promising.size()))], survey, random);
  }

  void collectLeads(const Recipe& recipe, const Outcome& outcome) {
    for (size_t side = 0; side < sidesTaken.size(); ++side)
      sidesTaken[side] = sidesTaken[side] || outcome.sidesTaken[side];
    for (const auto& [side, pins] : outcome.leads) {
      auto known = leads.find(side);
      if (pins.empty() || leadsFollowed[side] == mostLeadsToSide ||
          (known != leads.end() && known->second.steps < outcome.steps))
        continue;
      Lead& lead = leads[side] = {recipe, outcome.steps};
      for (auto [address, bits] : pins)
        lead.recipe.pins[address] = bits;
    }
  }

  /// Enough for each work-item to pass through the code a few times, and more as a fruitless search goes on.
  uint64_t stepLimit(const Input& input, uint64_t budget, uint64_t spent) const {
    uint64_t operations = 0;
    for (const Function* function : survey.functions)
      for (const Block& block : function->blocks)
        operations += block.operations.size();
    uint64_t items = uint64_t(input.grid[0]) * input.grid[1] * input.grid[2];
    uint64_t modest = std::clamp((items + 1) * (16 * operations + 1000), budget / 64, budget / 2);
    return tried ? modest : std::max(modest, spent / 4);
  }

  /// Visits the blocks of the function and of what it calls, but not those of a generated kernel.
  template <typename Visit>
  void forEachBlock(Visit visit) const {
    for (const Function* function : survey.functions)
      if (function != subject.kernel || function == subject.function)
        for (uint32_t block = 0; block < function->blocks.size(); ++block)
          visit(function->firstBlock + block);
  }

  bool isCovered(const std::vector<bool>& blocks) const {
    bool all = true;
    forEachBlock([&](uint32_t block) { all &= blocks[block]; });
    return all;
  }

  /// Returns whether that added any.
  bool addTo(std::vector<bool>& blocks, const std::vector<bool>& reached) const {
    bool added = false;
    forEachBlock([&](uint32_t block) {
      added |= reached[block] && !blocks[block];
      blocks[block] = blocks[block] || reached[block];
    });
    return added;
  }

  void note(const Input& input, const Outcome& outcome, std::string_view what, const Operation* place = nullptr) const {
    if (options.log)
      options.log(concat(subject.name, ", ", describeInput(input, *subject.kernel), ": ", outcome.steps,
                         " steps: ", what, place ? "\n  at: " + describe(*place) : ""));
  }

  void giveUp(const Input& input, const Outcome& outcome, const std::string& why, const Operation* place,
              unsigned weight) {
    note(input, outcome, why, place);
    obstacles[why].weight += weight;
    obstacles[why].place = place;
  }

  /// Runs the machine code if the input is worth it. Returns whether the input reached new blocks.
  bool judge(const Input& input, Outcome& outcome, bool evenIfNothingIsNew) {
    result.lacksSymbol |= outcome.lacksSymbol;
    if (!outcome.undecided.empty()) {
      giveUp(input, outcome, outcome.undecided, outcome.stoppedAt, 10);
      return false;
    }
    Expected expected(program, input, outcome);
    expected.isSilence = survey.isSilent && !input.lenient;
    bool comparable = !expected.isEmpty();
    bool tentative = !outcome.guess.empty();
    // Blocks that only a tentative input has reached are still worth a strict one.
    bool isNew = addTo(tentative || !comparable ? reachedSomehow : reachedStrictly, outcome.reached);
    if (!comparable)
      giveUp(input, outcome, expected.hasOpenValues ? "it stores nothing that the IR fixes" : "it stores nothing",
             nullptr, expected.hasOpenValues ? 20 : 1);
    if (!isNew && !(comparable && evenIfNothingIsNew))
      return false;
    tried += comparable && (!tentative || isNew || input.lenient);

    Trial trial = machine.run(input, outcome, expected,
                              {.instructionLimit = 1'000'000 + 200 * outcome.steps,
                               .checkRules = options.checksRules,
                               .trace = options.trace});
    // Code that fails on the emulator could hang a GPU.
    if (options.gpu && trial.result == Trial::Result::Matches)
      trial = runOnGpu(machine, input, outcome, expected, options.gpu);
    if (trial.result == Trial::Result::CannotRun) {
      giveUp(input, outcome, trial.report, nullptr, 1000);
    } else if (trial.result == Trial::Result::Differs && input.lenient) {
      note(input, outcome, trial.report);
      if (comparable && lenientMismatch.empty())
        lenientMismatch = trial.report;
    } else if (trial.result == Trial::Result::Differs && tentative) {
      giveUp(input, outcome, outcome.guess, outcome.guessedAt, 100);
    } else if (trial.result == Trial::Result::Differs) {
      result.verdict = Verdict::Differ;
      result.report = concat(trial.report, "\n  on ", describeInput(input, *subject.kernel));
      result.counterexample = machine.record(input, outcome);
    } else {
      note(input, outcome, concat(trial.compared, " values match", tentative ? ", though " + outcome.guess : ""),
           outcome.guessedAt);
      addTo(covered, outcome.reached);
      ++result.inputs;
      result.tentativeInputs += tentative;
      result.values += trial.compared;
      keptSilence |= expected.isSilence;
      // Only inputs that match for every right compiler count, so that two compilers' counts can be compared.
      (tentative ? tentativeInstructions : strictInstructions) += trial.instructions;
      result.instructions = strictInstructions ? strictInstructions : tentativeInstructions;
    }
    return isNew;
  }

  const Program& program;
  const Subject& subject;
  const Machine& machine;
  const Options& options;
  Survey survey;
  Result result;
  std::vector<bool> covered;  ///< by inputs on which the code matched
  std::vector<bool> explored; ///< by any attempt that came to an end
  std::vector<bool> reachedStrictly = covered;
  std::vector<bool> reachedSomehow = covered;
  unsigned tried = 0;       ///< inputs with something to compare
  bool keptSilence = false; ///< the code stored nothing, where the IR cannot
  uint64_t strictInstructions = 0;
  uint64_t tentativeInstructions = 0;
  std::map<std::string, Obstacle> obstacles;

  unsigned freshRecipes = 0;
  std::vector<Recipe> promising;
  std::vector<bool> sidesTaken = std::vector<bool>(2 * covered.size());
  std::map<uint32_t, Lead> leads; ///< by the side of a branch
  std::map<uint32_t, unsigned> leadsFollowed;
};

Result checkKernel(const Program& program, const Subject& subject, const Machine& machine, const Options& options) {
  Session session(program, subject, machine, options);
  // The launch of a shader gives registers, from which its arguments cannot be told.
  if (!subject.kernel->entry &&
      llvm::is_contained(llvm::map_range(options.launches, std::mem_fn(&emulator::Launch::kernel)),
                         subject.kernel->name)) {
    session.runLaunches();
    return session.finish();
  }
  session.search(false);
  Result result = session.finish();
  if (result.verdict == Verdict::Differ || result.values || options.gpu)
    return result;

  // The last resort counts only if the code matches on every input. Its values say more than silence does.
  Session lenient(program, subject, machine, options);
  lenient.search(true);
  const Result second = lenient.finish();
  result.lacksSymbol |= second.lacksSymbol;
  if (lenient.lenientMismatch.empty())
    return second.verdict == Verdict::Agree ? second : result;
  if (std::exchange(result.verdict, Verdict::Undecided) == Verdict::Agree)
    result.report = "it stores nothing that the host can see";
  append(result.report, "\n  on a lenient input: ", lenient.lenientMismatch);
  return result;
}

} // namespace

std::string_view nameOf(Verdict verdict) {
  return verdict == Verdict::Agree ? "agree" : verdict == Verdict::Differ ? "differ" : "undecided";
}

std::shared_ptr<emulator::Program> loadCode(std::string_view codeObject) {
  std::span bytes(reinterpret_cast<const uint8_t*>(codeObject.data()), codeObject.size());
  return emulator::makeProgram(emulator::CodeObject::parse(bytes));
}

Result check(const Source& source, const Subject& subject, const std::shared_ptr<emulator::Program>& code,
             const Options& options) {
  if (!subject.kernel)
    return {.name = subject.name, .report = subject.obstacle};
  if (!subject.kernel->lacks.empty())
    return {.name = subject.name, .report = "the interpreter lacks " + subject.kernel->lacks};
  const emulator::CodeObject& object = emulator::codeObjectOf(*code);
  if (subject.kernel->entry && !object.isForPal)
    return {.name = subject.name, .report = "a shader can be launched only from a code object for amdpal"};
  std::optional<PalEntry> entry =
      object.isForPal ? findPalEntry(object, *subject.kernel, options.isAlone || !subject.sharesStage) : std::nullopt;
  const emulator::Kernel* kernel = entry ? &entry->kernel : object.findKernel(subject.kernel->name);
  if (!kernel)
    return {.name = subject.name,
            .report = subject.kernel == subject.function ? "the code object lacks this kernel"
                                                         : "the code object has no kernel that calls it"};
  std::optional<ShaderConvention> convention;
  if (subject.kernel->entry && !convention.emplace(*subject.kernel, *kernel).obstacle.empty())
    return {.name = subject.name, .report = convention->obstacle};

  Machine machine(code, *kernel, source.program(), convention ? &*convention : nullptr);
  Result result = checkKernel(source.program(), subject, machine, options);
  if (result.verdict == Verdict::Differ && entry && !entry->assumption.empty())
    return {.name = subject.name, .report = concat(entry->assumption, "\n  on that assumption: ", result.report)};
  if (result.verdict == Verdict::Agree && !options.checksRules)
    result.report = "without the hardware's rules";
  return result;
}

} // namespace swell::check
