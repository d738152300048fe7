#pragma once

#include "emulator/program.h"
#include "emulator/rules/hazards.h"
#include "emulator/wave.h"

#include <unordered_set>

namespace swell::emulator {

/// A wave yields after about so many instructions, in case it spins on what another wave will do.
constexpr unsigned timeSlice = 4096;

/// The paths through one kernel that one thread has taken.
///
/// Hazards depend only on the path. So a block is checked, step by step, the first time that a wave enters it in some
/// state of hazards. From then on that state leads straight to the next.
class Paths {
public:
  /// A block, as it is entered in one state of hazards.
  struct Visit {
    uint64_t address;
    const Block* block;
    const Hazards* after = nullptr;     ///< known once the block has been checked
    std::array<Visit*, 2> successors{}; ///< the latest, on falling through and on jumping
  };

  const Hazards* intern(const Hazards& hazards) { return &*states.insert(hazards).first; }
  /// Where the wave stands.
  Visit& visitOf(const Wave& wave);
  /// Bounds the memory that the paths take. `waves` are all that live.
  void forgetIfFull(std::span<Wave> waves);

private:
  std::unordered_set<Hazards, Hazards::Hash> states;
  std::deque<Visit> visits;
  llvm::DenseMap<std::pair<uint64_t, const Hazards*>, Visit*> visitsByEntry;
};

/// The program that holds an address. Reports one where no code is.
const LoadedProgram& programAt(const Run& run, uint64_t address);

/// Runs a wave until it ends, waits at a barrier, or has had its time slice. A report leaves it with its place.
void runWave(Wave& wave, Paths& paths);

} // namespace swell::emulator
