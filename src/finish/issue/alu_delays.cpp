// From gfx11, an instruction that needs a result still in the pipeline stalls the whole SIMD. `s_delay_alu` names the
// dependency beforehand, so that another wave can issue. It is a hint: a missing one costs time and nothing else.

#include "finish/finish.h"

#include "finish/dataflow.h"
#include "target/model/timing.h"

namespace swell::finish {
namespace {

/// A point in the instruction stream, on the clocks that dependencies are counted by.
struct Time {
  int32_t cycle = 0;
  int32_t valus = 0;
  int32_t transcendentals = 0;
};

/// The last ALU write of a register.
struct Write {
  enum Unit : uint8_t { Salu, Valu, Trans } unit = Salu;
  Time issued;
  int32_t ready = 0; ///< the cycle
};

// The first dependency code of each kind, and how many there are.
constexpr int firstValuCode = 1;
constexpr int valuCodes = 4;
constexpr int firstTransCode = 5;
constexpr int transCodes = 3;
constexpr int firstSaluCode = 9;
constexpr int saluCodes = 3;
constexpr size_t longestSkip = 5;

class Delays {
public:
  explicit Delays(const target::Subtarget& subtarget) : subtarget(subtarget), model(subtarget) {}

  void run(mir::CodeBlock& block) {
    output.clear();
    open.reset();
    forEachIssue(subtarget, block, [&](const Issue& issue) { add(issue); });
    std::swap(output, block.instructions);
  }

private:
  const target::Subtarget& subtarget;
  target::MachineModel model;
  std::array<Write, code::end> writes{};
  Time now;
  std::vector<CodeInstruction> output;
  std::optional<size_t> open; ///< the last delay, if it has room for a second dependency
  size_t issuesSinceOpen = 0;

  void add(const Issue& issue) {
    bool isAlu = issue.has(Flag::Valu) || issue.has(Flag::Salu);
    if (isAlu && !issue.instruction().glued && !issue.instruction().verbatim && !issue.has(Flag::Wait))
      delayFor(issue);
    issue.appendTo(output);
    ++issuesSinceOpen;

    constexpr int drained = 64;
    bool drains = issue.isVectorMemory() || issue.opcode() == Opcode::s_waitcnt_depctr ||
                  issue.has(Flag::NoFallThrough) || issue.isCall();
    now.valus += issue.has(Flag::Valu) && !issue.has(Flag::Trans);
    now.transcendentals += issue.has(Flag::Trans);
    Write write{issue.has(Flag::Trans)  ? Write::Trans
                : issue.has(Flag::Valu) ? Write::Valu
                                        : Write::Salu,
                now, isAlu ? now.cycle + model.timingOf(issue.opcode()).latency : 0};
    for (Range written : issue.writes)
      std::fill_n(writes.begin() + written.first, written.count, write);
    now.cycle += drains ? drained : 1;
  }

  void delayFor(const Issue& issue) {
    int valu = valuCodes;
    int trans = transCodes;
    int salu = 0;
    int32_t ready = now.cycle;
    for (Range read : issue.reads) {
      // SCC is forwarded at once, and matrix instructions interlock by themselves.
      if (read == sccRange || issue.has(Flag::Matrix))
        continue;
      for (const Write& write : std::span(writes).subspan(read.first, read.count)) {
        if (write.ready <= now.cycle)
          continue;
        ready = std::max(ready, write.ready);
        if (write.unit == Write::Valu)
          valu = std::min(valu, now.valus - write.issued.valus);
        else if (write.unit == Write::Trans)
          trans = std::min(trans, now.transcendentals - write.issued.transcendentals);
        else
          salu = std::max(salu, std::min(saluCodes, write.ready - now.cycle));
      }
    }
    llvm::SmallVector<int, 3> codes;
    if (trans < transCodes)
      codes.push_back(firstTransCode + trans);
    if (valu < valuCodes)
      codes.push_back(firstValuCode + valu);
    if (salu)
      codes.push_back(firstSaluCode + salu - 1);
    if (!codes.empty()) {
      appendDelay(codes, issue.instruction());
      now.cycle = ready;
    }
  }

  void appendDelay(std::span<const int> codes, const CodeInstruction& next) {
    if (codes.size() == 1 && open && issuesSinceOpen <= longestSkip) {
      output[*open].modifiers.immediate |= issuesSinceOpen << 4 | codes[0] << 7;
      return open.reset();
    }
    open = codes.size() == 1 ? std::optional(output.size()) : std::nullopt;
    issuesSinceOpen = 0;
    output.push_back(makeControl(Opcode::s_delay_alu, codes[0] | (codes.size() > 1 ? codes[1] << 7 : 0), next));
  }
};

} // namespace

void insertAluDelays(mir::Code& code) {
  if (!code.subtarget->has(target::Feature::DelayAlu))
    return;
  Delays delays(*code.subtarget);
  for (mir::CodeBlock& block : code.blocks)
    delays.run(block);
}

} // namespace swell::finish
