#pragma once

#include "mir/code.h"

#include <string>
#include <string_view>

namespace swell::finish {

/// A function written in assembly, in which each label starts a block. `s_waitcnt` and its kin stand for the memory
/// model's optional waits.
class Listing {
public:
  Listing(std::string_view processor, std::string_view assembly, std::string_view features = "");
  Listing(const Listing&) = delete;

  /// The instructions after a pass, joined by `; `, with block N labelled `bN`.
  std::string after(void (*pass)(mir::Code&));

  target::Subtarget subtarget;
  mir::Code code;
};

/// Expects that a pass adds exactly the instructions that `marked` has in braces, as in `a; {s_nop 0; }b`.
void expectInsertions(void (*pass)(mir::Code&), std::string_view processor, std::string_view marked,
                      std::string_view features = "");

} // namespace swell::finish
