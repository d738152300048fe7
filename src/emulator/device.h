#pragma once

#include "emulator/code_object.h"
#include "emulator/memory.h"

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace swell::emulator {

class HostServices;
class Paths;
class Program;

/// What one run of a kernel is given.
struct Dispatch {
  std::array<uint32_t, 3> grid{1, 1, 1}; ///< in work-items; need not be a multiple of `block`
  std::array<uint32_t, 3> block{1, 1, 1};
  unsigned dimensions = 3;
  std::array<uint64_t, 3> globalOffset{};
  uint32_t dynamicLdsBytes = 0;
  std::vector<uint8_t> arguments;            ///< the start of the kernarg segment; the hidden arguments are filled in
  bool isCooperative = false;                ///< the kernel may synchronise its whole grid
  std::shared_ptr<const ShaderInput> shader; ///< for a shader, in place of all the above
};

/// What one work-item stores with one access, or with a part of one.
struct WatchedStore {
  uint32_t item = 0; ///< in its work-group
  std::optional<uint64_t> ldsAddress;
  std::span<const uint8_t> bytes;
};

/// What to do when a kernel reads memory that nothing has written: see `Region::startsUnwritten`.
enum class UnwrittenReads : uint8_t { Ignore, Warn, Stop };

/// How strictly and how long to run.
struct Options {
  uint64_t instructionLimit = 1'000'000'000;
  bool checkRules = true; ///< waits, hazards and LDS races; the bounds of memory and registers are always checked
  bool checkLdsRaces = true;
  /// For programs with undefined addresses: where an access would fault, a store does nothing and a load gets garbage.
  bool forgivesStrayAccesses = false;
  std::function<void(std::span<uint8_t> lds)> setLds;   ///< may replace the garbage that a work-group's LDS starts with
  std::function<void(const WatchedStore&)> watchStores; ///< sees each store before it is checked
  bool exactApproximations = false;   ///< round `v_rcp_f32` and its kin correctly, instead of erring by up to 1 ULP
  uint32_t dynamicStackBytes = 16384; ///< added to each work-item's scratch where the kernel's stack has no bound
  uint32_t garbageSeed = 0;           ///< of what unwritten registers, LDS and scratch hold
  std::function<void(std::string_view line)> trace; ///< gets each instruction, with what it changed
  std::function<void(double share)> progress;       ///< gets the share of the work-groups that have run
  /// Asked every few thousand instructions, on the thread that started the run. If it says so, the run ends.
  std::function<bool()> isCancelled;
  unsigned threads = 1; ///< that may run work-groups at once
  UnwrittenReads unwrittenReads = UnwrittenReads::Warn;
  /// Gets what kernels print, one call at a time. Without it there is no host to serve `printf` and `malloc`.
  std::function<void(std::string_view text, bool isError)> print;
};

/// How a run ended.
enum class Status : uint8_t {
  Completed,
  MemoryFault, ///< an access outside global memory's regions, or the declared LDS or scratch
  BrokenRule,  ///< a missing wait, a hazard, an undeclared register, a barrier that never completes
  LdsRace,
  UnwrittenRead,
  Deadlock,
  Trap,
  LimitReached,
  Cancelled,
  Unsupported, ///< an instruction that does not decode, or that the emulator does not model
};

/// The result of a run, which stops at its first report.
struct Outcome {
  Status status = Status::Completed;
  std::string report;        ///< one line: the cause, the instruction and the wave
  uint64_t instructions = 0; ///< wave instructions, without waits, `s_nop`, clauses and ALU delays
  std::string warning;       ///< of the first read of unwritten memory
  ShaderOutput shader;

  bool completed() const { return status == Status::Completed; }
};

/// A code object with the instructions decoded so far. Share one between devices to decode once.
std::shared_ptr<Program> makeProgram(CodeObject object);
const CodeObject& codeObjectOf(const Program& program);

/// A program in a device's memory. A symbol lies at `address` plus its offset.
struct LoadedProgram {
  std::shared_ptr<Program> program;
  uint64_t address = 0;
};

/// An emulated GPU. It is cheap to make: use a new one for each run that needs fresh memory.
class Device {
public:
  /// Gives the address of a symbol that a code object uses and does not define.
  using Resolver = std::function<std::optional<uint64_t>(std::string_view symbol)>;

  explicit Device(AddressRange range = {});
  ~Device();

  Memory memory;

  /// Maps and relocates a program. Loaded programs may call each other. Fails on a symbol that stays undefined.
  LoadedProgram load(std::shared_ptr<Program> program, const Resolver& resolver = nullptr);
  void unload(const LoadedProgram& loaded);

  /// Runs a kernel to its end or its first report. Fails on a dispatch that a runtime would refuse.
  Outcome run(const LoadedProgram& loaded, const Kernel& kernel, const Dispatch& dispatch, const Options& options = {});

private:
  std::vector<LoadedProgram> programs;
  std::unique_ptr<HostServices> host;
  /// For each kernel, by the address of its descriptor and whether rules are checked.
  std::map<std::pair<uint64_t, bool>, std::unique_ptr<Paths>> paths;
};

} // namespace swell::emulator
