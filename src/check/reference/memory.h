#pragma once

#include "check/reference/input.h"
#include "check/reference/program.h"

#include <llvm/ADT/DenseMap.h>

#include <memory>

namespace swell::check {

/// The smallest unit of a launch that holds some set of work-items.
enum class Reach : uint8_t { Nobody, Item, Wave, Group, Grid };

/// The latest accesses of one kind to a byte, which nothing orders among themselves.
struct Accesses {
  uint32_t time = 0;
  uint32_t item : 28 = 0; ///< that of the last of them
  Reach reach : 3 = Reach::Nobody;
  uint32_t atomic : 1 = false;
};

/// A byte of memory.
struct Cell {
  const Operation* store = nullptr;
  Accesses writes;
  Accesses reads;
  uint8_t bits = 0;
  uint8_t unknown = 0;
  uint8_t initial = 0;
  uint8_t piece = 0; ///< which byte of an annotated scalar it is, from 1
  Doubt doubt = Doubt::None;
  bool fresh = false; ///< neither read nor written, so that its contents are still to be invented
  bool invented = false;
};

/// The interpreter's memory, for all address spaces, by flat address.
class Memory {
public:
  static constexpr uint64_t pageSize = 128;
  using Page = std::array<Cell, pageSize>;

  Memory(const Program& program, const Input& input) : program(program), input(input) {}

  Cell& operator[](uint64_t address) {
    if (address / pageSize != recentNumber)
      turnTo(address / pageSize);
    return (*recent)[address % pageSize];
  }
  const Cell* find(uint64_t address) const;

  /// Gives the fresh bytes of an element their contents.
  void invent(uint64_t address, unsigned bytes, uint64_t bits);
  /// Up to 8 bytes.
  Scalar read(uint64_t address, unsigned bytes);
  void write(uint64_t address, unsigned bytes, const Scalar& value);
  /// The size of the annotated scalar that starts at `address`, or 0.
  unsigned annotatedBytes(uint64_t address);
  void makeUndefined(uint64_t address, uint64_t bytes);
  /// Drops LDS and private memory, when a work-group ends.
  void endGroup();

  /// What memory holds where nothing is invented for it.
  static uint8_t filler(uint64_t address);
  /// What an address of the input held before the kernel ran.
  uint8_t initialByte(uint64_t address) const;
  /// The addresses of the pages that were touched, in order.
  std::vector<uint64_t> pageAddresses() const;
  size_t pageCount() const { return pages.size(); }

private:
  struct Annotation {
    Scalar value;
    unsigned bytes = 0;
  };

  void turnTo(uint64_t number);
  void fillFromSymbol(Page& page, uint64_t address);
  const Input::Buffer* bufferAt(uint64_t address) const;

  const Program& program;
  const Input& input;
  llvm::DenseMap<uint64_t, std::unique_ptr<Page>> pages;
  llvm::DenseMap<uint64_t, Annotation> annotations;
  uint64_t recentNumber = UINT64_MAX;
  Page* recent = nullptr;
};

} // namespace swell::check
