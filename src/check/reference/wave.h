#pragma once

#include "check/reference/interpreter.h"
#include "support/text.h"

#include <bit>

namespace swell::check {

/// A set of lanes, which a loop can visit.
struct Lanes {
  uint64_t mask = 0;

  bool has(unsigned lane) const { return mask >> lane & 1; }
  Lanes begin() const { return *this; }
  Lanes end() const { return {}; }
  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const Lanes&) const = default;
};

/// Thrown when a launch has no defined result.
struct Undecided {
  std::string reason;
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void undecided(const Parts&... parts) {
  throw Undecided{concat(parts...)};
}

/// The state that the waves of a launch share.
struct Dispatch {
  const Program& program;
  const Input& input;
  const Hardware& hardware;
  Outcome& outcome;
  uint64_t stepLimit;
  std::vector<Object> objects;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, uint16_t> objectNumbers = decltype(objectNumbers)();
  Scalar arguments;
  Scalar implicitArguments;
  Scalar packet;
  uint32_t time = 0;        ///< counts operations
  uint32_t barrierTime = 0; ///< when the running work-group last passed a barrier
  uint32_t groupNumber = 0;
  std::array<uint32_t, 3> groupId = {};
  std::array<uint32_t, 3> groupSize = {};

  /// A flat pointer to the start of an object.
  Scalar pointerTo(const Object& object);
};

/// The values of one call of a function.
struct Activation {
  const Function* function = nullptr;
  std::vector<Scalar> values;
  const Operation* caller = nullptr; ///< null for the kernel
  const Operation* exit = nullptr;   ///< the return that was taken last
  std::vector<Activation> finished;  ///< the latest of each call in it whose result steers
};

/// The lanes of one wave, running in lockstep.
class Wave {
public:
  static constexpr unsigned itemsPerGroup = 1024;
  enum class State : uint8_t { Running, AtBarrier, Finished };

  Wave(Dispatch& dispatch, const Function& kernel, unsigned firstItem, unsigned laneCount);

  /// Runs to the next barrier, or to the end.
  void run();

  const Scalar* in(const Operand& operand, unsigned lane) const {
    return operand.constant ? &dispatch.program.constants[operand.position] : &values[indexOf(operand, lane)];
  }
  const Scalar* in(const Operation& operation, unsigned index, unsigned lane) const {
    return in(operation.operands[index], lane);
  }
  const Scalar* in(const Activation& activation, const Operand& operand, unsigned lane) const {
    return operand.constant ? in(operand, lane) : &activation.values[indexOf(operand, lane)];
  }
  Scalar* out(const Operand& operand, unsigned lane) { return &values[indexOf(operand, lane)]; }
  Scalar* out(const Operation& operation, unsigned lane) { return out(operation.result, lane); }
  uint64_t immediate(const Operation& operation, unsigned index) const { return in(operation, index, *active)->bits; }

  /// The bits of a value that steers execution, such as a condition or an address.
  uint64_t decide(const Scalar& value, std::string_view what) {
    if (value.unknown)
      decideInDoubt(value, what);
    return value.bits;
  }
  /// The bits of an operand that must be the same in all active lanes.
  uint64_t uniform(const Operation& operation, unsigned index);
  /// Notes that the interpreter follows one of several permitted executions.
  void guess(std::string_view why);
  /// Counts work towards the limit.
  void spend(uint64_t steps);

  /// Sends some of the active lanes along an edge of the current block.
  void follow(unsigned edge, Lanes lanes);
  /// Records which sides of a branch the lanes take, and looks for an input that would take the other.
  void noteBranch(Lanes taken);
  /// Enters a function with some of the active lanes. The operation runs again for the rest.
  void call(const Function& callee, const Operation& operation, Lanes lanes);
  void returnFrom(const Operation& operation);
  /// Ends some of the active lanes, and the helpers of quads that have no other lane left.
  void terminate(Lanes lanes);
  /// Makes helpers of some of the active lanes.
  void demote(Lanes lanes);
  /// Whether some quad has both lanes that count and lanes that do not.
  bool hasBrokenQuads() const { return live.mask != emulator::wholeQuads(live.mask); }
  /// Whether the compiler must keep helper lanes going for the derivatives that sampling takes.
  bool helpsDerivatives() const { return entry && entry->stage == emulator::Stage::Pixel && frames.size() == 1; }
  /// Reserves private memory until the function returns.
  Scalar allocate(uint64_t bytes, uint64_t alignment);
  void arriveAtBarrier();
  /// Orders the active lanes' earlier memory accesses before their later ones.
  void synchronise();

  /// A work-item's number in the launch.
  uint32_t item(unsigned lane) const { return dispatch.groupNumber * itemsPerGroup + firstItem + lane; }

  Dispatch& dispatch;
  const unsigned firstItem;
  const unsigned laneCount;
  Lanes enabled; ///< those that control has brought here
  Lanes active;  ///< those that the operation runs in: the same, but for a whole-wave operation
  Lanes missedBarrier;
  const Entry* const entry; ///< of a shader
  Lanes live;               ///< in a shader, those that count
  Lanes helpers;            ///< these only compute, and have no effects outside their stack
  State state = State::Running;
  uint32_t acquireTime = 0;
  std::array<uint32_t, 64> synchronisedAt = {};
  const Operation* current = nullptr;

private:
  struct Waiting {
    uint32_t rank;
    uint32_t block;
    Lanes lanes;
  };
  struct Frame : Activation {
    std::vector<Waiting> waiting; ///< by falling rank
    const Block* block = nullptr;
    const Operation* next = nullptr;
    Lanes lanes;   ///< in the block
    Lanes yetToGo; ///< of the call in progress
    uint64_t stackTop = 0;
  };

  size_t indexOf(const Operand& operand, unsigned lane) const {
    return size_t(operand.position) * frameLanes + lane * operand.type.scalars();
  }
  void decideInDoubt(const Scalar& value, std::string_view what);
  void enter(const Function& function, Lanes lanes);
  void startNextBlock();
  void leave();

  const unsigned frameLanes; ///< whole-wave operations also run in the lanes that have no work-item
  std::vector<Frame> frames;
  Scalar* values = nullptr; ///< of the innermost frame
  std::vector<Scalar> inFlight;
};

} // namespace swell::check
