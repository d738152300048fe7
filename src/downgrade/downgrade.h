// swell links one LLVM's readers. These translate what later versions write into the form that those readers know, by
// the tables in "downgrade/differences.h". What the tables lack is refused.

#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>
#include <string>
#include <string_view>

namespace llvm {
class Module;
} // namespace llvm

namespace swell::downgrade {

/// Reads text or bitcode of any version with `parse`, which throws an `Error` where LLVM's reader fails. A translation
/// is kept in `storage`, which must outlive a module that is read lazily.
std::unique_ptr<llvm::Module> read(std::string_view bytes, std::string& storage,
                                   llvm::function_ref<std::unique_ptr<llvm::Module>(std::string_view)> parse);

/// The major version of the LLVM that wrote `bytes`, or 0 if they do not say.
unsigned versionOf(std::string_view bytes);

/// The same module, in bitcode for the linked reader, and without a summary for ThinLTO.
std::string translateBitcode(std::string_view bytes);

/// The same for text. Every line keeps its number.
std::string translateText(std::string_view text);

/// The readers replace a module's data layout with the target's. This fails if that would change what `null` is.
void checkDataLayout(std::string_view layout);

/// Changes what the linked reader takes without complaint, but would misunderstand.
void translateModule(llvm::Module& module, bool isKnownToBeNewer);

struct Target {
  std::string triple;
  std::string processor; ///< empty if the triple names none
};

/// Takes apart a triple such as `amdgpu9.42-amd-amdhsa`. Other triples stay as they are.
Target translateTriple(std::string_view triple);

} // namespace swell::downgrade
