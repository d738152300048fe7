// Stands in for the back end of lld's link-time optimisation. lld runs twice: first to choose, link and optimise the
// bitcode, and then with swell's object in the bitcode's place.

#include "device_jobs.h"
#include "remarks.h"

#include "downgrade/downgrade.h"
#include "driver/driver.h"
#include "support/error.h"
#include "support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Object/Archive.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace swell::launch {
namespace {

template <typename Result>
Result readFrom(std::string_view path, llvm::Expected<Result> result) {
  if (!result)
    fail(path, ": ", llvm::toString(result.takeError()));
  return std::move(*result);
}

bool isDeviceBitcode(StringRef bytes) {
  return llvm::identify_magic(bytes) == llvm::file_magic::bitcode &&
         isDeviceTriple(llvm::expectedToOptional(llvm::getBitcodeTargetTriple({bytes, ""})).value_or(""));
}

/// The names and contents of an archive's members.
std::vector<std::pair<std::string, std::string>> membersOf(const std::string& path) {
  const std::string bytes = readFile(path);
  const auto archive = readFrom(path, llvm::object::Archive::create({bytes, path}));
  std::vector<std::pair<std::string, std::string>> members;
  llvm::Error error = llvm::Error::success();
  for (const llvm::object::Archive::Child& child : archive->children(error))
    members.emplace_back(readFrom(path, child.getName()), readFrom(path, child.getBuffer()));
  if (error)
    fail(path, ": ", llvm::toString(std::move(error)));
  return members;
}

Job expandResponseFiles(const Job& job) {
  llvm::BumpPtrAllocator allocator;
  llvm::SmallVector<const char*> words;
  for (const std::string& word : job.words)
    words.push_back(word.c_str());
  llvm::cl::ExpansionContext context(allocator, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = context.expandResponseFiles(words))
    fail(llvm::toString(std::move(error)));
  return {{words.begin(), words.end()}};
}

driver::Options optionsOf(const Job& link) {
  driver::Options options{
      .features = llvm::join(link.suffixesOf({"-plugin-opt=-mattr=", "-mllvm=-mattr=", "-mattr="}), ","),
      .fileType = link.hasAny({"--lto-emit-asm", "-plugin-opt=emit-asm"}) ? driver::FileType::Assembly
                                                                          : driver::FileType::Object,
      .threads = 0};
  for (StringRef processor : link.suffixesOf({"-plugin-opt=mcpu="}))
    options.processor = processor;
  for (StringRef level : link.suffixesOf({"-plugin-opt=O", "--lto-O", "--lto-CGO"}))
    setOption(options, "O", level);
  return options;
}

class DeviceLink {
public:
  explicit DeviceLink(const Job& job) : link(expandResponseFiles(job)) {
    for (size_t index = 0; index < link.words.size(); ++index) {
      const StringRef word = link.words[index];
      if (word.ends_with("-whole-archive"))
        takesWholeArchives = !word.ends_with("-no-whole-archive");
      const bool mayBeInput = index > 0 && link.words[index - 1] != "-o";
      if (!mayBeInput || !addInput(word.starts_with("-l") ? findLibrary(word.drop_front(2)) : word.str()))
        addWord(word);
    }
  }

  int run() {
    if (withBitcode.words.size() == withoutBitcode.words.size())
      return link.run();
    const std::string output = link.valueOf("-o").str();
    const bool savesTemporaries = link.hasAny({"--save-temps", "-save-temps", "-plugin-opt=save-temps"});
    const std::string stem = savesTemporaries ? output : folder / "device";

    Job optimizer = withBitcode.with("-o", stem + ".lto.bc");
    std::erase_if(optimizer.words, [](StringRef word) { return word.ends_with("emit-asm"); });
    llvm::append_values(optimizer.words, "--plugin-opt=emit-llvm", "--lto-partitions=1");
    if (int status = optimizer.run())
      return status;
    // The program may need none of an archive's bitcode.
    if (!llvm::sys::fs::exists(stem + ".lto.bc"))
      return withoutBitcode.run();

    const driver::Options options = optionsOf(link);
    driver::Output code;
    try {
      code = driver::compile(readFile(stem + ".lto.bc"), options);
    } catch (const Error& error) {
      fallBack(concat("linking for ", options.processor), error.what());
      return withBitcode.run();
    }
    remarkAsLinker(link, code.kernels);
    if (options.fileType == driver::FileType::Assembly) {
      writeFile(output, code.bytes);
      return 0;
    }
    writeFile(stem + ".lto.o", code.bytes);
    withoutBitcode.words.push_back(stem + ".lto.o");
    return withoutBitcode.run();
  }

private:
  void addWord(StringRef word) {
    withBitcode.words.emplace_back(word);
    withoutBitcode.words.emplace_back(word);
  }

  std::string findLibrary(StringRef name) const {
    const std::string file = name.starts_with(":") ? name.drop_front().str() : ("lib" + name + ".a").str();
    std::vector<StringRef> folders = link.suffixesOf({"-L"});
    llvm::append_range(folders, link.valuesOf("-L"));
    for (StringRef place : folders)
      if (const std::string path = (place + "/" + file).str(); !place.empty() && llvm::sys::fs::exists(path))
        return path;
    return {};
  }

  /// Returns false unless `path` is device bitcode, or an archive with some. That is taken apart.
  bool addInput(const std::string& path) {
    llvm::file_magic kind;
    if (!llvm::sys::fs::is_regular_file(path) || llvm::identify_magic(path, kind))
      return false;
    if (kind == llvm::file_magic::bitcode) {
      const std::string bytes = readFile(path);
      if (isDeviceBitcode(bytes))
        withBitcode.words.push_back(needsTranslation(bytes) ? save(path, translate(path, bytes)) : path);
      return isDeviceBitcode(bytes);
    }
    if (kind != llvm::file_magic::archive)
      return false;
    const auto members = membersOf(path);
    if (llvm::none_of(llvm::make_second_range(members), isDeviceBitcode))
      return false;
    if (!takesWholeArchives)
      addWord("--start-lib");
    for (const auto& [name, bytes] : members) {
      if (isDeviceBitcode(bytes))
        withBitcode.words.push_back(save(name, needsTranslation(bytes) ? translate(path, bytes) : bytes));
      else
        addWord(save(name, bytes));
    }
    if (!takesWholeArchives)
      addWord("--end-lib");
    return true;
  }

  /// Translation suits a linker that is older than the compiler. It also drops ThinLTO's summary, so that lld makes
  /// one module of all.
  bool needsTranslation(StringRef bytes) {
    const auto summary = llvm::expectedToOptional(llvm::getBitcodeLTOInfo({bytes, ""}));
    const unsigned version = downgrade::versionOf(bytes);
    return !summary || summary->IsThinLTO || (version > LLVM_VERSION_MAJOR && version > linkerVersion());
  }

  static std::string translate(std::string_view path, StringRef bytes) {
    try {
      return downgrade::translateBitcode(bytes);
    } catch (const Error& error) {
      fail(path, ": ", error.what());
    }
  }

  unsigned linkerVersion() {
    if (!knownVersion) {
      Job question{{link.words[0], "-flavor", "gnu", "--version"}};
      question.run(folder / "version");
      StringRef(readFile(folder / "version")).split("LLD ").second.consumeInteger(10, knownVersion);
    }
    return knownVersion;
  }

  std::string save(StringRef name, StringRef bytes) {
    std::string path = folder / concat(savedFiles++, '-', std::string_view(llvm::sys::path::filename(name)));
    writeFile(path, bytes);
    return path;
  }

  const Job link;
  const TemporaryFolder folder;
  Job withBitcode;
  Job withoutBitcode;
  bool takesWholeArchives = false;
  unsigned knownVersion = 0;
  unsigned savedFiles = 0;
};

} // namespace

bool isDeviceLink(const Job& job) {
  const StringRef name = job.programName();
  const StringRef emulation = job.valueOf("-m");
  return (name.starts_with("lld") || name.starts_with("ld.lld")) && (emulation.empty() || emulation.contains("amdgpu"));
}

int linkForDevice(const Job& job) {
  const bool wantsBitcode = llvm::any_of(job.words, [](StringRef word) { return word.ends_with("emit-llvm"); });
  return wantsBitcode ? job.run() : DeviceLink(job).run();
}

} // namespace swell::launch
