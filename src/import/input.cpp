// Reads text or bitcode with LLVM's readers, and verifies it. It keeps clear of the paths on which LLVM would end the
// process, so that bad input is always an error.

#include "import/import.h"

#include "downgrade/downgrade.h"
#include "import/limits.h"
#include "import/linking.h"
#include "import/module_importer.h"
#include "import/nesting.h"
#include "import/reader_faults.h"
#include "support/error.h"
#include "support/stack.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Triple.h>

namespace swell::import {
namespace {

/// LLVM's readers warn about things that do not affect the code, such as outdated debug information.
struct SilentDiagnostics : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo&) override { return true; }
};

/// As in llc, the target's data layout overrides the module's.
std::optional<std::string> targetDataLayout(llvm::StringRef, llvm::StringRef) {
  return llvm::Triple("amdgcn-amd-amdhsa").computeDataLayout();
}

/// The parser's messages say what it expected, but a word from a later version is what the reader needs to know.
std::string wordAt(const llvm::SMDiagnostic& error) {
  const llvm::StringRef word = error.getLineContents().substr(error.getColumnNo()).take_while([](char character) {
    return llvm::isAlnum(character) || character == '_';
  });
  return word.empty() ? "" : concat(", at '", std::string_view(word), "'");
}

std::unique_ptr<llvm::Module> parseText(std::string_view text, llvm::LLVMContext& context) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail("the text is in UTF-16; save it as UTF-8");
  if (text.starts_with("\xef\xbb\xbf"))
    text.remove_prefix(3);

  llvm::SourceMgr sources;
  unsigned buffer = sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text), llvm::SMLoc());
  text = sources.getMemoryBuffer(buffer)->getBuffer();
  checkNesting(text, sources, context);
  auto module = std::make_unique<llvm::Module>("", context);
  llvm::SMDiagnostic error;
  llvm::LLParser parser(text, sources, error, module.get(), nullptr, context);
  // Upgrading debug information would abort the process on a module that does not verify.
  if (parser.Run(/*UpgradeDebugInfo=*/false, targetDataLayout))
    fail("line ", error.getLineNo(), ", column ", error.getColumnNo() + 1, ": ", std::string_view(error.getMessage()),
         wordAt(error));
  return module;
}

void checkRead(llvm::Error error) {
  if (error)
    fail("the bitcode is cut short, damaged or from a newer LLVM: ", llvm::toString(std::move(error)));
}

std::unique_ptr<llvm::Module> openBitcode(std::string_view bytes, llvm::LLVMContext& context) {
  auto module = llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(bytes, ""), context, false, false,
                                           llvm::ParserCallbacks(targetDataLayout));
  checkRead(module.takeError());
  checkRead((*module)->materializeMetadata());
  return std::move(*module);
}

void readBodies(llvm::Module& module, Share share) {
  // With this flag in place, materialising would abort the process on a module that does not verify.
  if (!module.getModuleFlag("Debug Info Version") && share.isEverything())
    return checkRead(module.materializeAll());
  size_t definitions = 0;
  for (llvm::Function& function : module)
    if (!function.isDeclaration() && share.has(definitions++))
      checkRead(function.materialize());
}

void readBody(llvm::Function& function) {
  checkRead(function.materialize());
}

/// The verifier's time grows with the square of a chain's length.
void checkAliasChains(const llvm::Module& module) {
  for (const llvm::GlobalAlias& first : module.aliases()) {
    unsigned length = 0;
    for (auto* alias = &first; alias; alias = llvm::dyn_cast_or_null<llvm::GlobalAlias>(alias->getAliasee()))
      if (++length > limit::nesting)
        fail("the alias '", std::string_view(first.getName()), "' leads through more than ", limit::nesting, " others");
  }
}

std::string firstLine(const std::string& report) {
  return report.substr(0, report.find('\n'));
}

void reportFirstFault(const llvm::Module& module) {
  bool brokenDebugInfo = false;
  if (!llvm::verifyModule(module, nullptr, &brokenDebugInfo))
    return;
  std::string report;
  llvm::raw_string_ostream stream(report);
  for (const llvm::Function& function : module)
    if (!function.isDeclaration() && llvm::verifyFunction(function, &stream))
      fail("in function '", std::string_view(function.getName()), "': invalid IR: ", firstLine(report));
  llvm::verifyModule(module, &stream, &brokenDebugInfo);
  fail("invalid IR: ", firstLine(report));
}

void verify(llvm::Module& module) {
  withoutDebugScopes(module, [&] { reportFirstFault(module); });
}

/// Only bitcode that needs no translation is read lazily.
std::unique_ptr<llvm::Module> openLibrary(const Library& library, std::string& translation,
                                          llvm::LLVMContext& context) {
  try {
    std::unique_ptr<llvm::Module> module = downgrade::read(library.bytes, translation, [&](auto bytes) {
      std::unique_ptr<llvm::Module> opened = isBitcode(bytes) ? openBitcode(bytes, context) : parseText(bytes, context);
      if (!translation.empty())
        readBodies(*opened, {});
      return opened;
    });
    if (const llvm::Triple& triple = module->getTargetTriple(); !triple.empty() && !triple.isAMDGCN())
      fail("its target triple is '", triple.str(), "', but swell compiles only for amdgcn");
    return module;
  } catch (const Error& error) {
    fail("in library '", library.name, "': ", error.what());
  }
}

void link(llvm::Module& module, std::span<const Library> libraries) {
  size_t bytes = 0;
  for (const Library& library : libraries)
    bytes += library.bytes.size();
  withRoomToRecurse(bytes, [&] {
    std::vector<std::string> translations(libraries.size());
    std::vector<std::unique_ptr<llvm::Module>> opened;
    for (auto [library, translation] : llvm::zip(libraries, translations))
      opened.push_back(openLibrary(library, translation, module.getContext()));
    linkLibraries(module, opened, readBody);
    opened.clear();
    checkAliasChains(module);
    verify(module);
  });
}

std::string firstAttribute(const llvm::Module& module, llvm::StringRef key) {
  for (const llvm::Function& function : module)
    if (!function.isDeclaration() && function.hasFnAttribute(key))
      return function.getFnAttribute(key).getValueAsString().str();
  return {};
}

} // namespace

Input::Input(std::string_view bytes, Share share, Linking linking)
    : context(std::make_unique<llvm::LLVMContext>()), isForOptimizer(linking.isForOptimizer) {
  context->setDiagnosticHandler(std::make_unique<SilentDiagnostics>());
  auto prune = [&](llvm::Module& source) {
    if (isForOptimizer && linking.exportsOnlyKernels)
      internalizeFunctions(source);
    if (isForOptimizer)
      keepReachedFunctions(source, readBody);
  };
  std::optional<ReadingBitcode> reading;
  if (isBitcode(bytes)) {
    reading.emplace();
    module = downgrade::read(bytes, translation, [&](auto bitcode) {
      std::unique_ptr<llvm::Module> opened = openBitcode(bitcode, *context);
      prune(*opened);
      readBodies(*opened, share);
      return opened;
    });
  }
  withRoomToRecurse(bytes.size(), [&] {
    if (!isBitcode(bytes))
      module = downgrade::read(bytes, translation, [&](auto text) { return parseText(text, *context); });
    checkAliasChains(*module);
    verify(*module);
    if (!isBitcode(bytes))
      prune(*module);
  });
  if (linking.libraries.empty())
    return;
  if (!reading)
    reading.emplace();
  link(*module, linking.libraries);
}

std::string Input::text() const {
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

Input::~Input() = default;

std::string Input::triple() const {
  return module->getTargetTriple().str();
}

std::string Input::processor() const {
  return firstAttribute(*module, "target-cpu");
}

std::string Input::features() const {
  return firstAttribute(*module, "target-features");
}

std::unique_ptr<ir::Module> Input::translate(const Options& options) const {
  return ModuleImporter(*module, options, isForOptimizer).run();
}

} // namespace swell::import
