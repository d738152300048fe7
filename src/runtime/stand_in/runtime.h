#pragma once

// The stand-in for libamdhip64. It has one device, and carries out each call before it returns: that is one of the
// orders that streams and events allow.

#include "emulator/launch.h"
#include "runtime/abi.h"
#include "runtime/settings.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <chrono>
#include <map>
#include <unordered_map>

/// A function of HIP's interface.
#define SWELL_HIP extern "C" [[gnu::visibility("default")]]
/// Another name for one in the same file.
#define SWELL_HIP_ALIAS(name, original) SWELL_HIP [[gnu::alias(#original)]] decltype(original) name

namespace swell::runtime {

/// Ends the running call with an error, unless the condition holds.
inline void require(bool condition, Result otherwise = Result::InvalidValue) {
  if (!condition)
    throw otherwise;
}

/// What a parameter points to, which must not be null.
template <typename Value>
Value& at(Value* pointer) {
  require(pointer);
  return *pointer;
}

/// The objects of one kind that the program holds pointers to.
template <typename Object>
class Handles {
public:
  Object* add(Object object = {}) {
    auto owned = std::make_unique<Object>(std::move(object));
    return (objects[owned.get()] = std::move(owned)).get();
  }
  bool has(const void* handle) const { return objects.contains(handle); }
  Object& operator[](const void* handle) const {
    require(has(handle), Result::InvalidHandle);
    return *objects.at(handle);
  }
  void remove(const void* handle) { require(objects.erase(handle), Result::InvalidHandle); }
  template <typename Visit>
  void forEach(Visit visit) const {
    for (const auto& [handle, object] : objects)
      visit(*object);
  }

private:
  std::unordered_map<const void*, std::unique_ptr<Object>> objects;
};

struct Allocation {
  enum class Kind : uint8_t { Device, Pinned, Registered, Managed };

  Kind kind;
  size_t size;
  unsigned flags;
};

/// A code object, which is read and loaded when it is first used.
struct Module {
  const void* image = nullptr;
  emulator::LoadedProgram loaded;
  std::vector<std::pair<std::string, void*>> managedVariables;
};

/// A kernel or a variable of a module.
struct Member {
  Module* module = nullptr;
  std::string name;
  const emulator::Kernel* kernel = nullptr; ///< once it has been looked up
  bool hasWarned = false;                   ///< of a read of unwritten memory
};

/// What a stream carries out, or a graph holds.
struct Operation {
  /// `hipGraphNodeType`
  enum class Kind : int { Kernel, Copy, Fill, Host, Graph, Empty, WaitForEvent, RecordEvent };

  Kind kind = Kind::Empty;
  std::function<void()> run = [] {};
  std::shared_ptr<const KernelParameters> parameters; ///< of a kernel, with copies of the arguments
};

struct Graph;

struct Node {
  Operation operation;
  Graph* graph = nullptr;
  std::vector<Node*> dependencies;
};

struct Graph {
  std::vector<Node*> nodes;
};

/// An instantiated graph: its operations in an order that they can run in, each with the node that it came from.
using Executable = std::vector<std::pair<const Node*, Operation>>;

/// Where in a graph that is being captured the next operation goes.
struct CapturePoint {
  Graph* graph = nullptr;
  uint64_t id = 0;
  std::vector<Node*> dependencies;
};

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  CapturePoint capture;
  bool beganCapture = false;
};

struct Event {
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> time;
  CapturePoint capture;
};

/// `hipArray`, in linear order.
struct Array {
  void* data;
  ChannelFormat format;
  Extent extent; ///< in elements, with 0 for a dimension that it lacks
  unsigned flags;
};

/// All that the stand-in keeps. It lasts as long as the process, since programs call HIP while they exit.
struct Runtime {
  static constexpr emulator::AddressRange addresses = emulator::besideHostMemory;
  /// The upper half is for the program to reserve.
  static constexpr emulator::AddressRange reservableAddresses{(addresses.first + addresses.end) / 2, addresses.end,
                                                              addresses.spacing};
  static constexpr size_t memoryBytes = size_t(16) << 30;
  static constexpr int multiprocessors = 8;

  Settings settings = Settings::fromEnvironment();
  const emulator::Processor& processor = *emulator::findProcessor(settings.processor);
  emulator::Device device{{addresses.first, reservableAddresses.first, addresses.spacing}};

  std::map<uint64_t, Allocation> allocations;
  uint64_t allocationCount = 0;
  size_t allocatedBytes = 0;
  Handles<Array> arrays;
  std::map<const void*, std::pair<ResourceDescription, TextureDescription>> textures; ///< and surfaces
  Handles<Module> modules;
  Handles<Member> members;
  std::unordered_map<const void*, Member*> registered; ///< by their addresses in the host's code
  Stream defaultStream;
  Stream perThreadStream;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Graph> graphs;
  Handles<Node> nodes;
  Handles<Executable> executables;
  uint64_t captureCount = 0;
};

/// Runs the body of a call, one at a time. Gives the `Result` that it throws; an `Error` is shown, and is an invalid
/// value.
Result call(llvm::function_ref<void(Runtime&)> body);
/// The error of this thread's latest call that failed.
Result& lastError();
/// The major version of HIP that the program was built for.
int majorVersion();

void showWarning(std::string_view message);
/// Ends the process with status 1: now, or when it exits if the settings say to keep going.
void showReport(const Runtime& runtime, std::string_view message);

// memory.cpp
void* allocate(Runtime& runtime, size_t size, Allocation::Kind kind, unsigned flags, std::string_view function);
Operation copyOf(Runtime& runtime, const CopyParameters& parameters);
Operation copyOf(Runtime& runtime, void* to, const void* from, size_t size);
Operation fillOf(Runtime& runtime, const FillParameters& parameters);

// textures.cpp
/// The same copy between pitched pointers, in bytes.
CopyParameters withoutArrays(Runtime& runtime, CopyParameters parameters);

// modules.cpp
/// From its handle, or its address in the host's code. Its `kernel` is set.
Member& findFunction(Runtime& runtime, const void* function);
/// The address and the size of a registered variable.
std::pair<uint8_t*, size_t> findVariable(Runtime& runtime, const void* symbol);

// launches.cpp
Operation launchOf(Runtime& runtime, const KernelParameters& parameters);

// devices.cpp
/// How many work-groups a multiprocessor holds at once.
int occupancyOf(const Runtime& runtime, const emulator::Kernel& kernel, uint64_t blockSize, size_t dynamicLds);

// streams.cpp
Stream& findStream(Runtime& runtime, Stream* handle);
/// Carries an operation out, or adds it to the graph that the stream is capturing.
void submit(Runtime& runtime, Stream* handle, Operation operation);
Operation recordOf(Runtime& runtime, Event* event);

// graphs.cpp
Node* addNode(Runtime& runtime, Graph& graph, std::span<Node* const> dependencies, Operation operation);

} // namespace swell::runtime
