// LLVM's bitcode reader trusts its input: damage in the middle of a file can make it fault, loop, or fill all memory.

#pragma once

#include <functional>
#include <string_view>

namespace swell::import {

constexpr std::string_view readerFault =
    "the bitcode is damaged: LLVM's reader faulted on it, or took too much time or memory. If the file is sound, "
    "memory has run out";

inline bool isBitcode(std::string_view bytes) {
  return bytes.starts_with("BC\xc0\xde") || bytes.starts_with("\xde\xc0\x17\x0b");
}

/// While one exists, LLVM is reading or verifying bitcode.
struct ReadingBitcode {
  ReadingBitcode();
  ReadingBitcode(const ReadingBitcode&) = delete;
  ~ReadingBitcode();
};

/// From now on, `quit` is called if the reader faults, or takes far more than sound bitcode of this size would. It runs
/// in a signal handler, and must end the process. This takes over signals, so it is not for a process of a host's.
void onReaderFault(size_t inputBytes, std::function<void()> quit);

} // namespace swell::import
