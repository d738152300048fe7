#pragma once

#include "check/reference/buffers.h"
#include "check/reference/wave.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::check {

/// Reads a value with no checks.
void readFields(Memory& memory, uint64_t address, llvm::ArrayRef<Field> fields, Scalar* result);

/// One lane's use of memory, with the checks for bounds, alignment and races.
class Access {
public:
  Access(Wave& wave, const Operation& operation, unsigned lane)
      : wave(wave), memory(wave.dispatch.outcome.memory), operation(operation), lane(lane) {}

  /// The pointer that the operation has as an operand.
  Pointer pointer(unsigned index) const;

  void load(const Pointer& pointer, llvm::ArrayRef<Field> fields, Scalar* result);
  void store(const Pointer& pointer, llvm::ArrayRef<Field> fields, const Scalar* value);
  /// An atomic read-modify-write, in which `change` edits the value. It `commutes` if the order of several such
  /// operations does not matter to what they leave in memory.
  void update(const Pointer& pointer, const Type& type, bool commutes, llvm::function_ref<void(Scalar*)> change);
  void copy(const Pointer& to, const Pointer& from, uint64_t bytes);
  /// Forgets the contents of a stack slot.
  void makeUndefined(const Pointer& pointer);

private:
  bool isSuppressed(const Pointer& pointer) const;
  bool isStray(const Pointer& pointer) const;
  void loadField(const Pointer& pointer, const Field& field, Scalar* result);
  void storeField(const Pointer& pointer, const Field& field, const Scalar* value);
  void noteUnplacedStore(const Type& type, const Scalar* value);
  uint64_t locate(const Pointer& pointer, uint64_t offset, uint64_t bytes);
  void invent(uint64_t address, const Type& type);
  void writeValue(uint64_t address, const Type& type, const Scalar* value);
  void writeScalar(uint64_t address, unsigned bytes, const Scalar& value);
  void noteRead(uint64_t address, uint64_t bytes);
  bool noteWrite(Cell& cell);
  Reach reachWith(const Accesses& earlier) const;
  bool follows(const Accesses& earlier) const;
  void record(Accesses& accesses, bool ordered) const;
  void conflict(const Accesses& earlier);

  Wave& wave;
  Memory& memory;
  const Operation& operation;
  unsigned lane;
  bool orderIsMoot = false;
};

} // namespace swell::check
