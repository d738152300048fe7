#pragma once

#include "emulator/device.h"
#include "emulator/elements.h"
#include "emulator/graphics/textures.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace swell::emulator {

/// An explicit kernel argument of a launch.
struct LaunchArgument {
  enum class Kind : uint8_t { Value, Buffer, Local };

  Kind kind = Kind::Value;
  std::vector<uint8_t> bytes; ///< the value, or the whole buffer
  uint32_t localBytes = 0;
  std::optional<ElementType> type; ///< where the file gave one
  std::optional<uint64_t> address; ///< of a buffer that must lie at a given place
  uint64_t offset = 0;             ///< into the buffer, of the pointer that the kernel gets; launch files have none
  std::optional<Texture> texture;  ///< a buffer may hold an image, and a value may be a sampler
};

/// What a buffer must hold after a launch.
struct Expectation {
  unsigned argument = 0;
  ElementType type = ElementType::U8;
  std::vector<uint8_t> bytes;
  double ulps = 0;
  double absoluteTolerance = 0;
  double relativeTolerance = 0;
  bool exact = false;            ///< tells +0 from -0
  std::vector<uint64_t> skipped; ///< sorted element indices
};

/// Bytes at a fixed address, for kernels that follow pointers found in memory.
struct MemoryContents {
  uint64_t address = 0;
  std::vector<uint8_t> bytes;
};

/// What the host writes to the start of a variable of the code object.
struct Variable {
  std::string name;
  std::vector<uint8_t> bytes;
};

/// An entry of a launch file: see docs/launch-files.md.
struct Launch {
  std::string name;
  std::string kernel;
  Dispatch dispatch; ///< its `arguments` are empty: `bindArguments` makes them
  std::vector<LaunchArgument> arguments;
  std::vector<MemoryContents> memory;
  std::vector<Variable> variables;
  std::vector<Expectation> expectations;
};

/// Reads a launch file, or fails with the field at fault. The files that it names are looked for in `folder`.
std::vector<Launch> parseLaunches(std::string_view json, std::string_view folder = ".");
/// The text of a launch file that `parseLaunches` reads back.
std::string printLaunches(const std::vector<Launch>& launches);

/// Where Linux puts nothing, for a device that shares memory with the host: a pointer then says which side it belongs
/// to.
constexpr AddressRange besideHostMemory{0x2000'0000'0000, 0x4000'0000'0000, 1 << 26};

/// A launch whose buffers are in memory.
struct BoundLaunch {
  Dispatch dispatch;
  std::vector<uint64_t> addresses; ///< for each argument: a buffer's address, a local's offset in LDS, or 0
};

/// Puts the buffer of an argument into some device's memory, and gives its address.
using BufferPlacer = std::function<uint64_t(const LaunchArgument& argument, size_t index)>;

/// Fails on a name that the code object lacks.
const Kernel& kernelOf(const CodeObject& object, const Launch& launch);

/// Allocates the buffers and lays out the arguments. Fails where they do not fit the kernel.
BoundLaunch bindArguments(const Launch& launch, const Kernel& kernel, Memory& memory);
BoundLaunch bindArguments(const Launch& launch, const Kernel& kernel, const BufferPlacer& place);

/// The value that stands for a texture whose texels lie at `address`. It is the descriptors themselves if they have
/// `bytes` bytes or that is 0, and else a pointer to them; then they are added to `memory`, just below `address`.
std::vector<uint8_t> describeTexture(Texture texture, uint64_t address, size_t bytes, Generation generation,
                                     std::vector<MemoryContents>& memory);

/// Fails on a variable that the program lacks, or that is too small.
void setVariables(const Launch& launch, const LoadedProgram& loaded, Memory& memory);

/// How a launch ended, and what it left.
struct LaunchResult {
  Outcome outcome;
  std::vector<std::vector<uint8_t>> buffers; ///< for each argument; empty where it is no buffer
};

/// Runs a launch on a fresh device.
LaunchResult runLaunch(const std::shared_ptr<Program>& program, const Launch& launch, const Options& options = {});

/// Describes the first element of `buffer` that misses the expectation, if one does.
std::optional<std::string> findMismatch(const Expectation& expectation, std::span<const uint8_t> buffer);

} // namespace swell::emulator
