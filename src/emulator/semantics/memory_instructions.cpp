// How each kind of memory instruction forms its addresses, and moves its data.

#include "emulator/execution/dispatcher.h"
#include "emulator/semantics/address_spaces.h"
#include "emulator/semantics/bits.h"
#include "emulator/semantics/buffer_resource.h"
#include "emulator/semantics/lanes.h"
#include "emulator/semantics/packed_bits.h"

#include <algorithm>
#include <cstring>

namespace swell::emulator {

using namespace target;

namespace {

/// The data of one access.
struct Data {
  std::array<uint32_t, 4> dwords{};

  uint8_t* bytes() { return reinterpret_cast<uint8_t*>(dwords.data()); }
  /// The number of `size` bytes at `index`.
  uint64_t value(unsigned index, unsigned size) const {
    return size == 4 ? dwords[index] : dwords[2 * index] | uint64_t(dwords[2 * index + 1]) << 32;
  }
};

uint32_t extend(const Step& step, uint32_t loaded) {
  return step.has(Flag::SignExtends) ? bits::extractField(int32_t(loaded), 0, 8 * step.info->accessBytes) : loaded;
}

/// A vector memory or LDS instruction, lane by lane.
class Transfer : public Accessor {
public:
  Transfer(Wave& wave, const Step& step) : Accessor(wave, step), size(step.info->accessBytes), wave(wave), step(step) {}

  /// Calls `visit` with `lane` set to each active lane, and then notes what is in flight.
  template <typename Visit>
  void forEachLane(Visit visit) {
    emulator::forEachLane(wave.exec(), [&](unsigned next) {
      lane = next;
      visit();
    });
    issue();
  }

  uint64_t operand(unsigned slot) const { return wave.readLane(step, slot, lane); }

  Data readData(unsigned slot) const {
    Data data;
    Operand source = step.sources[slot];
    for (unsigned dword = 0; source.isPresent() && dword < source.dwords; ++dword)
      data.dwords[dword] = wave.vector(source.code + dword)[lane];
    if (step.has(Flag::HighHalf))
      data.dwords[0] >>= 16;
    return data;
  }

  /// Loads, stores or updates `count` bytes of `data` from `first` on. An atomic leaves the old value there.
  void perform(Location location, Data& data, unsigned first, unsigned count) {
    (location.space == Space::Lds ? touchedLds : touchedMemory) = true;
    if (step.has(Flag::Load))
      load(location, data.bytes() + first, count);
    else if (step.has(Flag::Store))
      store(location, data.bytes() + first, count);
    else
      update(location, data);
  }

  void perform(Location location) {
    Data data = readData(slot::data);
    perform(location, data, 0, size);
    deliver(data);
  }

  /// Puts what was read into the result; `part` is 1 for the second of two addresses.
  void deliver(Data data, unsigned part = 0) {
    data.dwords[0] = extend(step, data.dwords[0]);
    if (step.has(Flag::ToLds)) {
      unsigned width = std::max(size, 4u);
      uint32_t base = wave.m0() & (wave.run.ldsBytes > 0x10000 ? 0x3ffff : 0xffff);
      store({Space::Lds, base + step.modifiers.immediate + lane * std::bit_ceil(width)}, data.bytes(), width);
    }
    if (!step.results[0].isPresent())
      return;
    Lanes* result = &wave.vector(step.results[0].code);
    if (step.has(Flag::D16)) {
      // With SRAM-ECC the hardware writes the whole register.
      if (wave.run.object.mayUseSramEcc)
        wave.run.garbage.fill(&(*result)[lane], 4);
      return writeBits(result, lane, step.has(Flag::HighHalf) ? 16 : 0, 16, data.dwords[0]);
    }
    unsigned dwords = (size + 3) / 4;
    for (unsigned dword = 0; dword < dwords; ++dword)
      result[part * dwords + dword][lane] = data.dwords[dword];
  }

  const unsigned size;

private:
  void update(Location location, Data& data) {
    // "Flat atomics which map into scratch": 4 bytes work, and 8 fault (RDNA3 and RDNA4, the flat chapter).
    if (location.space == Space::Scratch && size > 4)
      report(Status::MemoryFault, "lane ", lane, " makes an atomic access of 8 bytes to scratch, which has none");
    Data old;
    load(location, old.bytes(), size);
    bool keepsDenormals = location.space == Space::Lds ? wave.mode.keepsInputDenormals(true)
                                                       : wave.chip.has(Trait::AtomicAddKeepsDenormals);
    bool flushes = step.semantics->denormals == Denormals::Flushed && !keepsDenormals;
    auto flushed = [&](uint64_t bits) { return flushes ? flushDenormal(uint32_t(bits)) : bits; };
    uint64_t second = step.isDs() ? operand(slot::secondData) : data.value(1, size);
    uint64_t updated =
        flushed(step.semantics->atomic(flushed(old.value(0, size)), flushed(data.value(0, size)), second));
    store(location, reinterpret_cast<const uint8_t*>(&updated), size);
    data = old;
  }

  void issue() const {
    bool isFlat = step.info->format == Format::Flat;
    if (isFlat && touchedLds == touchedMemory)
      wave.waits.issue(wave, step, {Queue::Lds, Queue::Vector});
    else
      wave.waits.issue(wave, step, {step.isDs() || (isFlat && touchedLds) ? Queue::Lds : Queue::Vector});
  }

  Wave& wave;
  const Step& step;
  bool touchedLds = false;
  bool touchedMemory = false;
};

void accessLds(Wave& wave, const Step& step) {
  if (step.modifiers.gds)
    report(Status::Unsupported, "the emulator does not model GDS");
  Transfer transfer(wave, step);
  transfer.forEachLane([&] {
    bool addsLane = !step.sources[slot::address].isPresent();
    auto address = uint32_t(addsLane ? (wave.m0() & 0xffff) + 4 * transfer.lane : transfer.operand(slot::address));
    if (wave.chip.generation == Generation::Gfx6 && int32_t(address) < 0 && step.modifiers.immediate &&
        !wave.run.options.forgivesStrayAccesses)
      report(Status::BrokenRule, "gfx6 checks the range of a negative LDS address before it adds the offset "
                                 "[LLVM: isDSOffsetLegal]");
    if (!step.has(Flag::TwoAddress))
      return transfer.perform({Space::Lds, uint32_t(address + step.modifiers.immediate)});
    unsigned unit = transfer.size * (step.has(Flag::Stride64) ? 64 : 1);
    Data parts[] = {transfer.readData(slot::data), transfer.readData(slot::secondData)};
    for (unsigned part : {0, 1})
      transfer.perform({Space::Lds, address + (step.modifiers.immediate >> 8 * part & 0xff) * unit}, parts[part], 0,
                       transfer.size);
    for (unsigned part : {0, 1})
      transfer.deliver(parts[part], part);
  });
}

/// Each group of lanes loads a matrix row by row, and gets it column by column.
template <Handler load, unsigned elementBits, unsigned groupSize>
void loadTransposed(Wave& wave, const Step& step) {
  if (wave.exec() != wave.allLanes() || step.results[0].dwords * 4 != step.info->accessBytes)
    report(Status::Unsupported, "the emulator models transposing loads only with all lanes, in the native wave size");
  load(wave, step);
  Lanes* result = &wave.vector(step.results[0].code);
  std::vector<Lanes> rows(result, result + step.results[0].dwords);
  unsigned perLane = 8 * step.info->accessBytes / elementBits;
  for (unsigned lane = 0; lane < wave.size; ++lane) {
    for (unsigned item = 0; item < perLane; ++item) {
      unsigned place = item * groupSize + lane % groupSize;
      unsigned owner = lane - lane % groupSize + place / perLane;
      writeBits(result, lane, item * elementBits, elementBits,
                readBits(rows.data(), owner, place % perLane * elementBits, elementBits));
    }
  }
}

/// `ds_append` and `ds_consume` count the active lanes.
template <int direction>
void countLanes(Wave& wave, const Step& step) {
  if (step.modifiers.gds)
    report(Status::Unsupported, "the emulator does not model GDS");
  Transfer transfer(wave, step);
  Location counter{Space::Lds, (wave.m0() & 0xffff) + uint32_t(step.modifiers.immediate)};
  Data old;
  transfer.load(counter, old.bytes(), 4);
  Data updated{{old.dwords[0] + direction * std::popcount(wave.exec())}};
  transfer.store(counter, updated.bytes(), 4);
  transfer.forEachLane([&] { wave.vector(step.results[0].code)[transfer.lane] = old.dwords[0]; });
}

/// The instruction repeats until the barrier opens. The runtime sets it up for one wave of each work-group.
void awaitGridBarrier(Wave& wave, const Step& step) {
  Run& run = wave.run;
  if (!run.dispatch.isCooperative)
    report(Status::BrokenRule, "a GWS barrier needs a cooperative launch");
  bool flag = run.dispatcher->passGridBarrier(run, /*arrives=*/!wave.gridBarrierFlag);
  if (!wave.gridBarrierFlag) {
    wave.gridBarrierFlag = flag;
    wave.group.polling.noteChange();
  } else if (flag != wave.gridBarrierFlag) {
    wave.gridBarrierFlag.reset();
    return wave.waits.issue(wave, step, {Queue::Lds});
  }
  wave.group.polling.noteRead({&wave, &step, Accessor::scalarUnit, run.gridSyncAddress}, {});
  wave.pc -= step.bytes;
}

/// The register alone, without the offset, decides the address space.
void accessFlat(Wave& wave, const Step& step) {
  Transfer transfer(wave, step);
  transfer.forEachLane([&] {
    uint64_t address = transfer.operand(slot::address);
    uint64_t aperture = address >> 32 << 32;
    auto offset = uint32_t(address + step.modifiers.immediate);
    if (aperture == layout::sharedAperture)
      transfer.perform({Space::Lds, offset});
    else if (aperture == layout::privateAperture)
      transfer.perform(transfer.privateLocation(offset));
    else
      transfer.perform({Space::Global, address + step.modifiers.immediate});
  });
}

void accessGlobal(Wave& wave, const Step& step) {
  Transfer transfer(wave, step);
  uint64_t base = wave.readSource(step, slot::scalarAddress) + step.modifiers.immediate;
  bool addsLane = !step.sources[slot::address].isPresent();
  transfer.forEachLane([&] {
    transfer.perform({Space::Global, base + (addsLane ? 4 * transfer.lane : transfer.operand(slot::address))});
  });
}

void accessScratch(Wave& wave, const Step& step) {
  Transfer transfer(wave, step);
  bool isSigned = wave.chip.has(Trait::SignedOffsets);
  auto widen = [&](uint64_t offset) { return isSigned ? uint64_t(int32_t(offset)) : uint32_t(offset); };
  uint64_t base = widen(wave.readSource(step, slot::scalarAddress)) + step.modifiers.immediate;
  bool mustNotCarry = wave.chip.has(Erratum::ScratchSwizzle) && step.sources[slot::scalarAddress].isPresent() &&
                      wave.run.options.checkRules;
  transfer.forEachLane([&] {
    uint64_t offset = widen(transfer.operand(slot::address));
    if (mustNotCarry && base % 4 + offset % 4 >= 4)
      report(Status::BrokenRule,
             "the two scratch addresses carry out of their low two bits [LLVM: FlatScratchSVSSwizzleBug]");
    transfer.perform(transfer.privateLocation(base + offset));
  });
}

/// Each dword has its own range check: out of range, loads give 0 and stores do nothing.
void accessBuffer(Wave& wave, const Step& step) {
  const Modifiers& modifiers = step.modifiers;
  BufferResource resource(wave, step.sources[slot::resource]);
  auto scalarOffset = uint32_t(wave.readSource(step, slot::bufferOffset));
  Transfer transfer(wave, step);
  transfer.forEachLane([&] {
    uint64_t address = transfer.operand(slot::address);
    uint64_t base = resource.base + scalarOffset + (modifiers.addr64 ? address : 0);
    uint32_t index = (modifiers.idxen ? uint32_t(address) : 0) + (resource.addsLane ? transfer.lane : 0);
    uint32_t variable = modifiers.offen ? uint32_t(address >> 32 * modifiers.idxen) : 0;
    uint32_t offset = variable + modifiers.immediate;
    if (resource.isSwizzled && (base - layout::scratchBacking) >> 40 == 0) {
      // Before gfx9 the range check sees the register alone.
      uint64_t place =
          resource.offsetOf(index, resource.generation < Generation::Gfx9 && offset < variable ? variable : offset);
      return transfer.perform({Space::Scratch, base + place});
    }
    Data data = transfer.readData(slot::data);
    unsigned piece = step.has(Flag::Atomic) ? transfer.size : std::min(transfer.size, 4u);
    for (unsigned first = 0; first < transfer.size; first += piece) {
      if (modifiers.addr64 || resource.isInRange(index, uint64_t(offset) + first, scalarOffset, piece, modifiers.idxen))
        transfer.perform({Space::Global, base + resource.offsetOf(index, offset + first)}, data, first, piece);
      else if (step.has(Flag::Atomic))
        data = {};
    }
    transfer.deliver(data);
  });
}

void loadScalar(Wave& wave, const Step& step) {
  Accessor accessor(wave, step);
  unsigned size = step.info->accessBytes;
  uint64_t offset = uint32_t(wave.readSource(step, slot::smemOffset)) + int64_t(step.modifiers.immediate);
  std::array<uint32_t, 16> dwords{};
  auto* bytes = reinterpret_cast<uint8_t*>(dwords.data());
  if (step.sources[slot::address].dwords == 2) {
    accessor.load({Space::Global, wave.readSource(step, slot::address) + offset}, bytes, size);
  } else {
    BufferResource resource(wave, step.sources[slot::address]);
    uint64_t limit = uint64_t(resource.records) * std::max(resource.stride, 1u);
    unsigned piece = std::min(size, 4u);
    for (unsigned first = 0; first < size && offset + first + piece <= limit; first += piece)
      accessor.load({Space::Global, (resource.base + offset + first) / piece * piece}, bytes + first, piece);
  }
  dwords[0] = extend(step, dwords[0]);
  for (unsigned dword = 0; dword < step.results[0].dwords && step.results[0].code != code::null; ++dword)
    wave.write(Operand::registers(step.results[0].code + dword), dwords[dword]);
  wave.waits.issue(wave, step, {Queue::Scalar});
}

Handler handlerFor(Format format) {
  switch (format) {
  case Format::Smem:
    return loadScalar;
  case Format::Ds:
    return accessLds;
  case Format::Flat:
    return accessFlat;
  case Format::Global:
    return accessGlobal;
  case Format::Scratch:
    return accessScratch;
  default:
    return accessBuffer;
  }
}

} // namespace

void addMemorySemantics(SemanticsTable& table) {
  using enum Opcode;
  table.forEachOpcode([](Opcode opcode, Semantics& semantics) {
    const Properties& details = propertiesOf(opcode);
    if (!details.has(Flag::Formatted) && opcode != global_load_tr_b64 &&
        (details.has(Flag::Load) || details.has(Flag::Store) || semantics.atomic)) {
      semantics.handler = handlerFor(details.format);
      semantics.specialise = specialiseTransfer;
    }
  });
  table.add({
      {ds_gws_barrier, awaitGridBarrier},
      {ds_append, countLanes<1>},
      {ds_consume, countLanes<-1>},
      {ds_load_b64_tr_b4, loadTransposed<accessLds, 4, 16>},
      {ds_load_b96_tr_b6, loadTransposed<accessLds, 6, 16>},
      {ds_load_b64_tr_b8, loadTransposed<accessLds, 8, 16>},
      {ds_load_b64_tr_b16, loadTransposed<accessLds, 16, 16>},
      {global_load_tr_b128, loadTransposed<accessGlobal, 16, 8>},
  });
  // Memory has no caches here, but for the scalar one's blindness to stores.
  for (Opcode opcode : {s_dcache_inv, s_dcache_inv_vol})
    table[opcode].handler = [](Wave& wave, const Step&) { wave.invalidatedScalarCache = true; };
  for (Opcode opcode :
       {s_dcache_wb, s_dcache_wb_vol, s_gl1_inv, buffer_gl0_inv, buffer_gl1_inv, global_wb, global_wbinv})
    table[opcode].handler = [](Wave&, const Step&) {};
  for (Opcode opcode :
       {buffer_wbinvl1, buffer_wbinvl1_sc, buffer_wbinvl1_vol, buffer_invl2, buffer_wbl2, buffer_inv, global_inv})
    table[opcode].handler = [](Wave& wave, const Step& step) { wave.waits.issue(wave, step, {Queue::Vector}); };
}

} // namespace swell::emulator
