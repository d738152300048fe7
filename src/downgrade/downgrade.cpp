#include "downgrade/downgrade.h"

#include "support/error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>

namespace swell::downgrade {
namespace {

using Parse = llvm::function_ref<std::unique_ptr<llvm::Module>(std::string_view)>;

bool isBitcode(std::string_view bytes) {
  return bytes.starts_with("BC\xc0\xde");
}

/// Text does not have to name its version, and most of it needs no translation. So the parser has the first word.
std::unique_ptr<llvm::Module> readText(std::string_view text, std::string& storage, Parse parse) {
  constexpr size_t header = 4096;
  checkDataLayout(llvm::StringRef(text).take_front(header).split("target datalayout = \"").second.split('"').first);
  try {
    return parse(text);
  } catch (const Error&) {
    if (text.starts_with("\xde\xc0\x17\x0b") || (storage = translateText(text)) == text)
      throw;
  }
  return parse(storage);
}

} // namespace

unsigned versionOf(std::string_view bytes) {
  std::string producer;
  llvm::StringRef digits;
  if (isBitcode(bytes)) {
    producer = llvm::expectedToOptional(llvm::getBitcodeProducerString({bytes, ""})).value_or("");
    digits = llvm::StringRef(producer).split("LLVM").second;
  } else {
    digits = llvm::StringRef(bytes).split("clang version ").second;
  }
  unsigned version = 0;
  return digits.consumeInteger(10, version) ? 0 : version;
}

std::unique_ptr<llvm::Module> read(std::string_view bytes, std::string& storage, Parse parse) {
  try {
    const bool isNewerBitcode = isBitcode(bytes) && versionOf(bytes) > LLVM_VERSION_MAJOR;
    if (isNewerBitcode)
      storage = translateBitcode(bytes);
    auto module = isBitcode(bytes) ? parse(isNewerBitcode ? storage : bytes) : readText(bytes, storage, parse);
    translateModule(*module, isNewerBitcode);
    return module;
  } catch (const Error& error) {
    const unsigned version = versionOf(bytes);
    if (version <= LLVM_VERSION_MAJOR)
      throw;
    fail(error.what(), " (the IR is from LLVM ", version, ", and swell translates it for LLVM ", LLVM_VERSION_MAJOR,
         "'s reader)");
  }
}

} // namespace swell::downgrade
