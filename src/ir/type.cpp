#include "ir/type.h"

#include "support/text.h"

namespace swell::ir {

void appendPart(std::string& text, Type type) {
  if (type.isVoid()) {
    text += "void";
    return;
  }
  if (type.isVector())
    append(text, 'v', type.lanes());
  append(text, type.isInteger() ? "i" : type.kind() == Type::Kind::Float ? "f" : "bf", type.elementBits());
}

} // namespace swell::ir
