#pragma once

#include "check/random.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace swell::fuzz {

/// An integer or floating-point type, a vector of one, or a pointer.
struct Type {
  enum Kind : uint8_t { Integer, Float, BFloat, Pointer };
  Kind kind = Integer;
  unsigned bits = 32;
  unsigned count = 1;
  unsigned space = 0;

  bool operator==(const Type&) const = default;
  bool isFloat() const { return kind == Float || kind == BFloat; }
  Type element() const { return {kind, bits}; }
  Type withCount(unsigned elements) const { return {kind, bits, elements}; }
  Type integers(unsigned width) const { return {Integer, width, count}; }
  unsigned bytes() const { return (bits * count + 7) / 8; }
  /// The type in which a value goes through memory, so that no bit of it is left undefined.
  Type inMemory() const { return bits % 8 ? integers(std::bit_ceil(std::max(bits, 8u))) : *this; }
};

constexpr Type i1{Type::Integer, 1};
constexpr Type i32{Type::Integer, 32};
constexpr Type i64{Type::Integer, 64};
constexpr Type f32{Type::Float, 32};
constexpr Type flatPointer{.kind = Type::Pointer};
constexpr Type globalPointer{.kind = Type::Pointer, .space = 1};
constexpr Type localPointer{.kind = Type::Pointer, .space = 3};
constexpr Type constantPointer{.kind = Type::Pointer, .space = 4};
constexpr Type privatePointer{.kind = Type::Pointer, .space = 5};

/// What a value must be, or is.
struct Kind {
  bool uniform = false; ///< computed from nothing that differs between lanes, though control flow may make it differ
  bool exact = true;    ///< fixed by the IR, so that it may steer a branch or an address

  bool satisfies(Kind need) const { return (uniform || !need.uniform) && (exact || !need.exact); }
};

struct Value {
  Type type;
  std::string name;
  Kind kind;
};

/// A type prints as in IR, and a value with its type before it.
void appendPart(std::string& text, Type type);
void appendPart(std::string& text, const Value& value);

/// The body of a function as text. It keeps a set of variables in SSA form over any control flow.
class FunctionText {
public:
  using Label = unsigned;

  FunctionText() { blocks.emplace_back(); }

  template <typename... Parts>
  void line(const Parts&... parts) {
    append(blocks[current].body, "  ", parts..., "\n");
  }
  /// Adds an instruction, and returns the name of its result.
  template <typename... Parts>
  std::string define(const Parts&... parts) {
    std::string name = newName();
    line(name, " = ", parts...);
    return name;
  }

  template <typename... Parts>
  std::string defineAtEntry(const Parts&... parts) {
    std::string name = newName();
    blocks[0].body.insert(0, concat("  ", name, " = ", parts..., "\n"));
    return name;
  }

  Label newLabel();
  /// Records that the current block's terminator names `target`, and returns that operand.
  std::string edgeTo(Label target);
  bool isReached(Label label) const { return !blocks[label].edges.empty(); }
  /// Continues in a block, with the first `count` variables. Edges that are added later may only change those for
  /// which `carried` is set.
  void start(Label label, size_t count, const std::vector<bool>& carried = {});

  /// Lets most variables go from block to block through memory, as a front end does. All blocks must be complete.
  void movePhisToStack(check::Random& random);
  std::string text() const;

  std::vector<Value> variables;
  std::vector<Value> temporaries; ///< of the current block

private:
  struct Edge {
    Label from;
    std::vector<Value> variables;
  };
  struct Block {
    std::vector<Edge> edges;
    std::vector<std::pair<size_t, Value>> phis; ///< by variable
    std::string body;
  };

  std::string newName() { return concat("%v", names++); }

  std::vector<Block> blocks;
  std::vector<Label> order = {0};
  Label current = 0;
  unsigned names = 0;
};

} // namespace swell::fuzz
