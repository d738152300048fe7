#pragma once

#include "emulator/graphics/shader.h"
#include "emulator/isa/processors.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace swell::emulator {

/// An entry of a kernel's `.args` metadata.
struct KernelArgument {
  std::string name;
  std::string kind; ///< `global_buffer`, `by_value`, `dynamic_shared_pointer`, `hidden_…`
  std::string typeName;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t pointeeAlignment = 1;

  bool isHidden() const { return kind.starts_with("hidden_"); }
};

/// The 64 bytes from which the hardware starts a kernel.
struct KernelDescriptor {
  uint32_t ldsBytes;
  uint32_t scratchBytes;
  uint32_t kernargBytes;
  uint32_t reserved0;
  int64_t entryOffset;
  uint32_t reserved1[5];
  uint32_t resources3;
  uint32_t resources1;
  uint32_t resources2;
  uint16_t properties;
  uint16_t preload;
  uint32_t reserved2;
};
static_assert(sizeof(KernelDescriptor) == 64);

/// A kernel, as its descriptor and metadata give it; or a shader, with a descriptor made from its metadata.
struct Kernel {
  std::string name;
  uint64_t descriptorOffset = 0; ///< from the load address, like every offset in a code object
  KernelDescriptor descriptor{};
  std::vector<KernelArgument> arguments;
  uint32_t kernargBytes = 0;
  uint32_t maxWorkGroupSize = 1024;
  uint32_t vgprCount = 0;            ///< with the AGPRs
  bool needsWholeWorkGroups = false; ///< `.uniform_work_group_size`
  std::optional<Shader> shader;
  Generation generation = Generation::Gfx9; ///< which decides how its images are described

  unsigned waveSize() const { return descriptor.properties >> 10 & 1 ? 32 : 64; }
  bool usesDynamicStack() const { return descriptor.properties >> 11 & 1; }
};

/// A defined function or variable.
struct Symbol {
  std::string name;
  uint64_t offset = 0;
  uint64_t size = 0;
  bool isFunction = false;
};

/// A loadable segment. Past `contents` it holds zeros.
struct Segment {
  uint64_t offset = 0;
  uint64_t size = 0;
  std::vector<uint8_t> contents;
  bool writable = false;
  bool executable = false;
};

/// A place that the loader patches.
struct Relocation {
  uint64_t offset = 0;
  uint32_t type = 0;
  int64_t addend = 0;
  uint64_t symbolOffset = 0;
  std::string undefinedSymbol; ///< empty where the code object defines the symbol
};

/// A loadable code object from any compiler.
struct CodeObject {
  const Processor* processor = nullptr;
  bool mayUseXnack = false; ///< unless the target id turns it off
  bool mayUseSramEcc = false;
  bool isForPal = false;
  std::vector<Kernel> kernels;
  std::vector<Symbol> symbols; ///< by rising offset
  std::vector<Segment> segments;
  std::vector<Relocation> relocations;
  std::vector<std::pair<std::string, std::string>> debugSections; ///< DWARF's, by name without the dot

  /// Reads an ELF shared object, or fails with the reason why it is not a code object.
  static CodeObject parse(std::span<const uint8_t> file);

  /// How much of the address space it takes.
  uint64_t imageBytes() const { return segments.empty() ? 0 : segments.back().offset + segments.back().size; }

  /// Null where there is none of that name.
  const Kernel* findKernel(std::string_view name) const;
  const Symbol* findSymbol(std::string_view name) const;
  /// The function that holds `offset`, or null.
  const Symbol* functionAt(uint64_t offset) const;
};

} // namespace swell::emulator
