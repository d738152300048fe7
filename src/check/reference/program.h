#pragma once

#include "check/reference/value.h"
#include "emulator/graphics/shader.h"

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Instruction;
}

// A module of LLVM IR, laid out for the interpreter: one operation for each instruction, with its values numbered.

namespace swell::check {

class Wave;
struct Operation;

/// Carries out an operation for the active lanes of a wave.
using Semantics = void (*)(Wave&, const Operation&);

/// A value in a function's frame, or among the program's constants.
struct Operand {
  Type type;
  uint32_t position = 0;
  bool constant = false;
};

/// A part of a value in memory that is no aggregate.
struct Field {
  Type type;
  uint64_t offset = 0;
};

/// What an instruction's flags, and its function's attributes, promise or permit.
struct Flags {
  bool noSignedWrap : 1 = false;
  bool noUnsignedWrap : 1 = false;
  bool exact : 1 = false;
  bool disjoint : 1 = false;
  bool nonNegative : 1 = false;
  bool sameSign : 1 = false;
  bool inBounds : 1 = false;
  bool noNans : 1 = false;
  bool noInfinities : 1 = false;
  bool noSignedZeros : 1 = false;
  bool reciprocal : 1 = false;
  bool contract : 1 = false;
  bool approximate : 1 = false;
  bool reassociate : 1 = false;
  bool flushSingle : 1 = false;
  bool flushOthers : 1 = false;
  bool isVolatile : 1 = false;
  bool atomic : 1 = false;
  bool acquire : 1 = false;
  bool resultUsed : 1 = false;
  bool steers : 1 = false;    ///< the search for inputs may trace a condition to its result
  bool wholeWave : 1 = false; ///< it runs in every lane, active or not
  bool wholeQuad : 1 = false; ///< helper lanes take part in it
};

struct Operation {
  Semantics semantics = nullptr;
  std::string_view name; ///< of the instruction or the intrinsic
  Operand result;
  llvm::SmallVector<Operand, 3> operands;
  /// What the instruction holds beside its operands: a predicate, strides, a shuffle mask, case values.
  llvm::SmallVector<int64_t, 2> numbers;
  llvm::SmallVector<Field, 1> fields; ///< of a value that is loaded or stored
  Flags flags;
  float ulps = 0; ///< from !fpmath
  uint32_t alignment = 1;
  const llvm::Instruction* source = nullptr;
};

/// What a phi takes along one edge.
struct Move {
  Operand to;
  Operand from;
};

struct Edge {
  uint32_t target = 0;
  /// Lanes that have parted wait on their edges, and the lowest rank goes first. That makes them meet again as early
  /// as they can, and finish each round of a loop together.
  uint32_t rank = 0;
  std::vector<Move> moves;
};

struct Block {
  std::vector<Operation> operations;
  std::vector<Edge> edges;
};

enum class Extension : uint8_t { None, Zero, Sign };

struct Parameter {
  Operand value;
  llvm::SmallVector<Field, 1> fields; ///< of the value, or of what a byref or byval pointer points to
  uint64_t bytes = 0;
  uint64_t offset = 0;   ///< among a kernel's arguments
  bool indirect = false; ///< byref in a kernel, or byval
  bool perLane = false;  ///< an argument of a shader in VGPRs; among the arguments, its lanes follow each other
  bool isUsed = false;
  Extension extension = Extension::None;
};

/// What is special about a function that starts with its arguments in registers, and no kernel above it.
struct Entry {
  emulator::Stage stage;
  bool isGraphicsFunction = false; ///< `amdgpu_gfx`
  bool usesQuads = false;          ///< it needs helper lanes
  bool readsAttributes = false;
  bool setsExec = false;
  bool exports = false;
  uint32_t initialInputs = 0; ///< the pixel inputs that take up VGPRs even if they are not used
  llvm::SmallVector<Field, 1> results;
};

/// What a function's attributes say about the state that it starts in, for where the metadata is silent.
struct AssumedState {
  uint8_t denormals = 0; ///< as in the mode register
  bool isIeee = false;
  bool clampsNans = false;
  bool asksForWave64 = false;
  // The SGPRs of a kernel
  bool hasPacket = false;
  bool hasQueue = false;
  bool hasArguments = false;
  bool hasDispatchId = false;
  std::array<bool, 3> hasGroupId{};
};

/// What a kernel's attributes and metadata say about its launches.
struct LaunchBounds {
  std::optional<std::array<uint32_t, 3>> requiredBlock;
  uint32_t fewestItems = 1;
  uint32_t mostItems = 1024;
  uint32_t hiddenArgumentBytes = 256;
  std::array<uint32_t, 3> mostGroups = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
};

/// How many operations before a branch keep their results, so that its condition can be traced to the input.
constexpr unsigned steeringDepth = 9;

struct Function {
  std::string name;
  std::vector<Parameter> parameters;
  std::vector<Block> blocks; ///< none if it is only declared
  std::string lacks;         ///< if not empty, what kept it from being translated
  uint32_t frameSize = 0;    ///< in scalars for each lane
  uint32_t firstBlock = 0;   ///< in a numbering of all the program's blocks
  uint32_t resultScalars = 0;
  uint64_t argumentBytes = 0;
  LaunchBounds bounds;
  std::optional<Entry> entry;
  AssumedState assumed;
  std::vector<const Operation*> definitions; ///< by position in the frame; null for a phi, a slot or a parameter
  std::multimap<uint32_t, Operand> incoming; ///< what each phi or slot may take, by its position
  std::vector<uint16_t> symbols;             ///< the functions and variables that it names
  std::vector<uint64_t> comparedValues;      ///< constants that steer its branches
  bool usesWholeWave = false;
  bool isSilent = false;   ///< none of its own instructions can store where the host looks, export or send a message
  unsigned dimensions = 1; ///< how many of the ids x, y and z it reads
};

/// Something whose address the compiler or the runtime chooses: a variable, a function, a stack slot.
struct Object {
  uint64_t address = 0; ///< a stand-in, as a flat address
  uint64_t size = 0;
};

/// A global variable or a function.
struct Symbol {
  Object object;
  std::string name;
  std::optional<uint32_t> function;
  bool defined = true;
  bool visible = false;   ///< outside the module, so that stores to it must happen
  bool setByHost = false; ///< externally initialised, and with no contents of its own
  bool dynamic = false;   ///< LDS whose size the launch gives
  /// The initialiser. Bytes beyond it are undefined.
  std::vector<uint8_t> bytes;
  struct Patch {
    uint64_t offset;
    unsigned bytes;
    Scalar value;
  };
  std::vector<Patch> patches; ///< the addresses and undefined values in it
};

struct Program {
  std::vector<Function> functions;
  std::vector<Symbol> symbols; ///< by object number; the first is unused
  std::vector<Scalar> constants;
  std::set<std::string> names; ///< of the operations whose names LLVM does not hold
  uint32_t blockCount = 0;
  unsigned codeObjectVersion = 6;
  bool usesWholeWave = false;
};

/// The IR of an operation, with its function and source line.
std::string describe(const Operation& operation);

} // namespace swell::check
