#include "emulator/host/services.h"

#include "emulator/host/printf.h"
#include "emulator/wave.h"
#include "support/error.h"

#include <cstddef>
#include <utility>

namespace swell::emulator {

namespace {

constexpr uint64_t packetCount = 1024;
constexpr uint64_t heapBytes = 128 * 1024; ///< of the allocator's tables; it asks the host for the memory itself

enum Service : uint32_t { Print = 2, DeviceMemory = 3 };

/// A packet is named by its index, with a count of its uses above that. Zero is none.
struct Header {
  uint64_t next;
  uint64_t activeLanes;
  uint32_t service;
  uint32_t isPending;
};

/// An `amd_signal_t`. A wave interrupts the host only if there is a mailbox.
struct Signal {
  uint64_t kind;
  uint64_t value;
  uint64_t mailboxAddress;
  uint64_t rest[5];
};

/// The device library knows the first six fields.
struct Buffer {
  uint64_t headersAddress;
  uint64_t payloadsAddress;
  uint64_t doorbellAddress;
  uint64_t firstFree;
  uint64_t firstReady;
  uint64_t indexMask;
  uint64_t mailbox;
  Signal doorbell;
  std::array<Header, packetCount> headers;
  std::array<std::array<std::array<uint64_t, 8>, maxLanes>, packetCount> payloads;
};

Buffer& bufferIn(const Region& region) {
  return *reinterpret_cast<Buffer*>(region.bytes.data());
}

} // namespace

uint64_t HostServices::hostcallBuffer() {
  if (buffer)
    return buffer->address;
  buffer = &memory.allocate(sizeof(Buffer), "the hostcall buffer");
  Buffer& fields = bufferIn(*buffer);
  fields.headersAddress = buffer->address + offsetof(Buffer, headers);
  fields.payloadsAddress = buffer->address + offsetof(Buffer, payloads);
  fields.doorbellAddress = buffer->address + offsetof(Buffer, doorbell);
  fields.doorbell.mailboxAddress = buffer->address + offsetof(Buffer, mailbox);
  fields.indexMask = packetCount - 1;
  fields.firstFree = packetCount;
  for (uint64_t index = 0; index + 1 < packetCount; ++index)
    fields.headers[index].next = index + 1;
  return buffer->address;
}

uint64_t HostServices::heap() {
  if (!heapAddress)
    heapAddress = memory.allocate(heapBytes, "the heap's tables").address;
  return heapAddress;
}

void HostServices::serve(const Options& options) {
  if (!buffer)
    return;
  Buffer& fields = bufferIn(*buffer);
  uint64_t packet = std::exchange(fields.firstReady, 0);
  for (uint64_t count = 0; packet && count < packetCount; ++count) {
    Header& header = fields.headers[packet % packetCount];
    forEachLane(header.activeLanes, [&](unsigned lane) {
      Slot& slot = fields.payloads[packet % packetCount][lane];
      if (header.service == Print)
        continuePrint(slot, options);
      else if (header.service == DeviceMemory)
        manageMemory(slot);
      else
        report(Status::Unsupported, "the emulator does not serve hostcall ", header.service);
    });
    header.isPending = 0;
    packet = header.next;
  }
}

/// A message comes in parts of up to seven words. The word before them has two flags, their count and its number.
void HostServices::continuePrint(Slot& slot, const Options& options) {
  bool begins = slot[0] & 1;
  bool ends = slot[0] & 2;
  uint64_t number = begins ? ++messageCount : slot[0] >> 8;
  if (!begins && !messages.contains(number))
    report(Status::BrokenRule, "printf continues a message that it has not begun");
  std::vector<uint64_t>& words = messages[number];
  words.insert(words.end(), slot.begin() + 1, slot.begin() + 1 + (slot[0] >> 5 & 7));
  slot[0] = number << 8;
  if (!ends)
    return;
  if (!words.empty() && options.print) {
    std::string text = formatPrintf(std::span(words).subspan(1));
    options.print(text, /*isError=*/words[0] & 1);
    slot[0] = text.size();
  }
  messages.erase(number);
}

/// Frees the address in the first word, or else allocates as many bytes as the second says.
void HostServices::manageMemory(Slot& slot) {
  if (slot[0]) {
    auto allocation = allocations.find(slot[0]);
    if (allocation == allocations.end() || std::exchange(allocation->second, true))
      report(Status::MemoryFault, "the kernel frees ", Hex{slot[0]}, ", which it has not allocated");
    return;
  }
  try {
    slot[0] = memory.allocate(slot[1], "memory from the device's malloc").address;
    allocations[slot[0]] = false;
  } catch (const Error&) {
    slot[0] = 0;
  }
}

void HostServices::finishDispatch() {
  std::erase_if(allocations, [&](const auto& allocation) {
    if (allocation.second)
      memory.free(allocation.first);
    return allocation.second;
  });
  messages.clear();
}

} // namespace swell::emulator
