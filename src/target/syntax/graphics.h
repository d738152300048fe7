#pragma once
// The text of image instructions, exports and interpolation, but for plain operands and ALU or cache modifiers.

#include "target/syntax/scanner.h"
#include "target/syntax/syntax.h"

#include <string>

namespace swell::target::syntax {

Places graphicsPlaces(Opcode opcode);

/// An export's target, an attribute or a parameter.
void printGraphicsPlace(std::string& text, const Subtarget& subtarget, const Instruction& instruction, Place place);
void parseGraphicsPlace(Scanner& scanner, const Subtarget& subtarget, Instruction& instruction, Place place);

/// An address in brackets. The parser has taken the opening one.
void printAddressList(std::string& text, const Subtarget& subtarget, const Instruction& instruction);
void parseAddressList(Scanner& scanner, Instruction& instruction);

/// The controls that stand before the cache policy, and those that stand after it and after ALU modifiers.
void printLeadingControls(std::string& text, const Subtarget& subtarget, const Instruction& instruction);
void printTrailingControls(std::string& text, const Subtarget& subtarget, const Instruction& instruction);
/// Takes the value of the control `name`, if it is one.
bool parseGraphicsControl(Scanner& scanner, Instruction& instruction, std::string_view name);

} // namespace swell::target::syntax
