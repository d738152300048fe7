#include "check/reader/source.h"

#include "check/reader/reader.h"
#include "check/reader/shaders.h"
#include "downgrade/downgrade.h"
#include "support/error.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>

namespace swell::check {
namespace {

std::unique_ptr<llvm::Module> parseAsItIs(std::string_view bytes, llvm::LLVMContext& context) {
  llvm::StringRef input = bytes;
  input.consume_front("\xef\xbb\xbf");
  llvm::ParserCallbacks callbacks(
      [](llvm::StringRef, llvm::StringRef) { return llvm::Triple("amdgcn-amd-amdhsa").computeDataLayout(); });
  llvm::SMDiagnostic diagnostic;
  auto terminated = llvm::MemoryBuffer::getMemBufferCopy(input);
  std::unique_ptr<llvm::Module> module = llvm::parseIR(*terminated, diagnostic, context, callbacks);
  if (!module && diagnostic.getLineNo() > 0)
    fail("line ", diagnostic.getLineNo(), ": ", diagnostic.getMessage());
  if (!module)
    fail(diagnostic.getMessage());
  return module;
}

std::unique_ptr<llvm::Module> parse(std::string_view bytes, llvm::LLVMContext& context) {
  std::string translation;
  auto module = downgrade::read(bytes, translation, [&](auto input) { return parseAsItIs(input, context); });
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  bool brokenDebugInfo = false;
  if (llvm::verifyModule(*module, &stream, &brokenDebugInfo))
    fail("the IR is not valid: ", problems.substr(0, problems.find('\n')));
  return module;
}

void indexDefinitions(Function& function) {
  function.definitions.resize(function.frameSize);
  for (const Block& block : function.blocks) {
    for (const Operation& operation : block.operations) {
      if (operation.name == "assign" && !operation.operands[0].constant)
        function.incoming.emplace(operation.result.position, operation.operands[0]);
      if (operation.name != "assign" && operation.result.type.scalars() &&
          !function.definitions[operation.result.position])
        function.definitions[operation.result.position] = &operation;
    }
    for (const Edge& edge : block.edges)
      for (const Move& move : edge.moves)
        if (!move.from.constant)
          function.incoming.emplace(move.to.position, move.from);
  }
}

/// A code object can leave only symbols of default visibility undefined. Returns whether any had another.
bool exposeUndefinedSymbols(llvm::Module& module) {
  bool changed = false;
  for (llvm::GlobalValue& symbol : module.global_values()) {
    if (!symbol.isDeclarationForLinker() || !symbol.isDSOLocal() || symbol.getAddressSpace() == unsigned(Space::Local))
      continue;
    symbol.setVisibility(llvm::GlobalValue::DefaultVisibility);
    symbol.setDSOLocal(false);
    changed = true;
  }
  return changed;
}

unsigned codeObjectVersionOf(const llvm::Module& module) {
  auto* flag = llvm::mdconst::extract_or_null<llvm::ConstantInt>(module.getModuleFlag("amdhsa_code_object_version"));
  return flag ? flag->getZExtValue() / 100 : 6;
}

} // namespace

Source::Source(std::string_view bytes, Dialect dialect)
    : context(std::make_unique<llvm::LLVMContext>()), module(parse(bytes, *context)) {
  rewritten = exposeUndefinedSymbols(*module);
  llvm::Triple triple =
      dialect.triple.empty() ? module->getTargetTriple() : llvm::Triple(llvm::Triple::normalize(dialect.triple));
  dialect.isForPal = triple.getOS() == llvm::Triple::AMDPAL;
  std::vector<llvm::Function*> visible;
  for (llvm::Function& function : *module)
    if (!function.isDeclarationForLinker() &&
        (function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL || !function.hasLocalLinkage()))
      visible.push_back(&function);
  if (dialect.hasStandIns)
    rewritten |= addStandIns(*module);
  std::vector<llvm::Function*> kernels;
  for (llvm::Function* function : visible) {
    bool isKernel = function->getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL || stageOf(*function, dialect);
    checked.push_back({.name = function->getName().str(), .obstacle = isKernel ? "" : obstacleToCalling(*function)});
    kernels.push_back(isKernel ? function : checked.back().obstacle.empty() ? addCallingKernel(*function) : nullptr);
    rewritten |= !isKernel && kernels.back();
  }

  translated.codeObjectVersion = dialect.codeObjectVersion ? dialect.codeObjectVersion : codeObjectVersionOf(*module);
  ModuleReader reader(*module, translated);
  llvm::DenseMap<const llvm::Function*, const Function*> translations;
  auto next = translated.functions.begin();
  for (const llvm::Function& function : *module) {
    translateFunction(reader, function, dialect, *next);
    indexDefinitions(*next);
    translated.usesWholeWave |= next->usesWholeWave;
    next->firstBlock = translated.blockCount;
    translated.blockCount += next->blocks.size();
    translations[&function] = &*next++;
  }
  for (size_t index = 0; index < checked.size(); ++index) {
    checked[index].function = translations[visible[index]];
    checked[index].kernel = translations.lookup(kernels[index]);
  }
  std::map<emulator::Stage, unsigned> counts;
  auto stageOfSubject = [](const Subject& subject) { return subject.function->entry.value_or(Entry()).stage; };
  for (const Subject& subject : checked)
    ++counts[stageOfSubject(subject)];
  for (Subject& subject : checked)
    subject.sharesStage = counts[stageOfSubject(subject)] > 1 && stageOfSubject(subject) != emulator::Stage::Function;
}

Source::~Source() = default;

std::string Source::text() const {
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

std::string Source::textOf(const Subject& shader) const {
  llvm::LLVMContext own;
  std::unique_ptr<llvm::Module> copy = parseAsItIs(text(), own);
  for (llvm::Function& function : llvm::make_early_inc_range(*copy))
    if (function.use_empty() && llvm::GlobalValue::dropLLVMManglingEscape(function.getName()) != shader.name)
      function.eraseFromParent();
  std::string alone;
  llvm::raw_string_ostream(alone) << *copy;
  return alone;
}

std::string describe(const Operation& operation) {
  const llvm::Instruction& instruction = *operation.source;
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << instruction;
  text.resize(std::min({text.size(), text.find('\n'), text.find(", !")}));
  text.erase(0, text.find_first_not_of(' '));
  stream << "  ; in " << instruction.getFunction()->getName() << ", block ";
  instruction.getParent()->printAsOperand(stream, false);
  if (const llvm::DILocation* location = instruction.getDebugLoc())
    stream << ", at " << location->getFilename() << ':' << location->getLine();
  return text;
}

} // namespace swell::check
