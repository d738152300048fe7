// The variables are integers that the IR fixes, so that any of them may steer a branch. A derivative stands only where
// it is defined: where the lanes of each quad are together, and none can have been killed.

#include "pixel_shader.h"

#include "function_text.h"

#include <array>
#include <cmath>
#include <utility>

namespace swell::fuzz {
namespace {

using check::Random;
using Label = FunctionText::Label;

constexpr unsigned deepestNesting = 4;
constexpr unsigned slotsForEachLane = 4;

/// Among which lanes a condition is the same.
enum class Spread : uint8_t { Wave, Quad, Lane };

class PixelShader {
public:
  PixelShader(const target::Subtarget& subtarget, Random& random)
      : subtarget(subtarget), random(random), derives(!random.oneIn(5)), returns(random.oneIn(3)) {}

  std::string write() {
    lane = text.define("call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)");
    if (subtarget.waveSize == 64)
      lane = text.define("call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 ", lane, ")");
    for (int count = random.oneIn(10) ? 30 : random.between(2, 6); count; --count) {
      std::string mixed = text.define("mul i32 ", lane, ", ", random.between(1, 99));
      std::string input = text.define("add i32 ", mixed, ", ", random.pick({"%a", "%b", "%c", "%u"}));
      text.variables.push_back({i32, input});
    }
    statements(random.between(3, 14));
    finish();
    return concat("define amdgpu_ps ", returns ? "<4 x float>" : "void",
                  " @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <4 x i32> inreg %buffer, "
                  "ptr addrspace(1) inreg %out, i32 inreg %u, i32 inreg %primitives, i32 %a, i32 %b, i32 %c) {\n",
                  text.text(), "}\n");
  }

private:
  std::string variable() { return random.pick(text.variables).name; }

  void assign(const std::string& value) {
    // The old value stays in play, so that little is dead.
    Value& target = text.variables[random.below(variableCount())];
    target.name = text.define(random.pick({"add", "xor", "sub"}), " i32 ", value, ", ", target.name);
  }

  void assignFloat(const std::string& value) { assign(text.define("bitcast float ", value, " to i32")); }

  /// The counters of loops come after these.
  size_t variableCount() const { return text.variables.size() - loops.size(); }

  /// From 0 to `1 << scale`, with few enough bits to be exact.
  std::string fraction(int scale = 0) {
    std::string whole = text.define("uitofp i32 ", text.define("and i32 ", variable(), ", 255"), " to float");
    return text.define("fmul float ", whole, ", ", Hex{std::bit_cast<uint64_t>(std::ldexp(1, scale - 8))});
  }

  std::string condition(Spread spread, unsigned rarity = 2) {
    std::string value = spread == Spread::Lane ? variable() : "%u";
    if (spread == Spread::Quad)
      value = text.define("add i32 %u, ", text.define("lshr i32 ", lane, ", 2"));
    if (spread == Spread::Wave && !loops.empty() && loops.back().spread == Spread::Wave)
      value = text.define("add i32 %u, ", text.variables.back().name);
    std::string shifted = text.define("lshr i32 ", value, ", ", random.below(spread == Spread::Lane ? 6 : 2));
    return text.define("icmp ne i32 ", text.define("and i32 ", shifted, ", ", rarity - 1), ", ", random.below(rarity));
  }

  bool mayDerive() const { return derives && !mayBeKilled && spread != Spread::Lane; }

  void statements(int count) {
    struct Choice {
      void (PixelShader::*write)();
      unsigned weight;
    };
    bool nests = depth < deepestNesting;
    for (; count; --count) {
      const Choice choices[] = {
          {&PixelShader::compute, 3},
          {&PixelShader::differentiate, mayDerive() ? 4u : 0},
          {&PixelShader::sample, 3},
          {&PixelShader::interpolate, 1},
          {&PixelShader::kill, mayKill ? (mayDerive() ? 1u : 2) : 0},
          {&PixelShader::demote, 2},
          {&PixelShader::askLanes, 1},
          {&PixelShader::useWholeWave, derives ? 0u : 4},
          {&PixelShader::store, 2},
          {&PixelShader::branch, nests ? 4u : 0},
          {&PixelShader::loop, nests && loops.size() < 2 ? 2u : 0},
          {&PixelShader::leaveLoop, loops.empty() ? 0u : 2},
      };
      std::vector<void (PixelShader::*)()> weighted;
      for (const Choice& choice : choices)
        weighted.insert(weighted.end(), choice.weight, choice.write);
      (this->*random.pick(weighted))();
    }
  }

  void compute() {
    if (random.oneIn(4)) {
      std::string choice = condition(Spread::Lane);
      return assign(text.define("select i1 ", choice, ", i32 ", variable(), ", i32 ", random.below(100)));
    }
    std::string other = random.oneIn(3) ? concat(random.below(1000)) : variable();
    assign(text.define(random.pick({"mul", "and", "or", "add"}), " i32 ", variable(), ", ", other));
  }

  std::string fromQuad(const std::string& value, unsigned selectors) {
    if (subtarget.generation < target::Generation::Gfx8 || random.oneIn(4))
      return text.define("call i32 @llvm.amdgcn.ds.swizzle(i32 ", value, ", i32 ", 0x8000 | selectors, ")");
    return text.define("call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 ", value, ", i32 ", selectors,
                       ", i32 15, i32 15, i1 true)");
  }

  /// Coarse or fine, along either axis.
  void differentiate() {
    auto [from, to] = random.pick<std::pair<unsigned, unsigned>>({{0, 0x55}, {0, 0xaa}, {0xa0, 0xf5}, {0x44, 0xee}});
    std::string value = variable();
    std::string first = fromQuad(value, from);
    std::string difference = text.define("sub i32 ", fromQuad(value, to), ", ", first);
    std::string_view mode = std::exchange(asksForHelpers, true) && random.oneIn(3) ? "softwqm" : "wqm";
    assign(text.define("call i32 @llvm.amdgcn.", mode, ".i32(i32 ", difference, ")"));
  }

  void sample() {
    bool isImplicit = mayDerive() && !random.oneIn(4);
    std::string_view form = isImplicit ? random.pick({"", "", ".b", ".c", ".cl"}) : random.pick({".lz", ".l", ".d"});
    std::string operands;
    for (int count = form == ".d" ? 6 : form.empty() || form == ".lz" ? 2 : 3; count; --count)
      append(operands, ", float ", fraction(random.between(-3, 0)));
    std::string texel = text.define("call <4 x float> @llvm.amdgcn.image.sample", form, ".2d(i32 15", operands,
                                    ", <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)");
    for (int count = random.between(1, 3); count; --count)
      assignFloat(text.define("extractelement <4 x float> ", texel, ", i32 ", random.below(4)));
  }

  void interpolate() {
    std::string channel = concat("i32 ", random.below(4));
    std::string place = concat(channel, ", i32 ", random.below(32), ", i32 %primitives)");
    std::string i = fraction();
    std::string j = fraction();
    if (subtarget.generation < target::Generation::Gfx11) {
      std::string first = text.define("call float @llvm.amdgcn.interp.p1(float ", i, ", ", place);
      return assignFloat(text.define("call float @llvm.amdgcn.interp.p2(float ", first, ", float ", j, ", ", place));
    }
    std::string loaded = "float " + text.define("call float @llvm.amdgcn.lds.param.load(", place);
    std::string first =
        text.define("call float @llvm.amdgcn.interp.inreg.p10(", loaded, ", float ", i, ", ", loaded, ")");
    assignFloat(text.define("call float @llvm.amdgcn.interp.inreg.p2(", loaded, ", float ", j, ", float ", first, ")"));
  }

  std::string survivors() {
    if (spread != Spread::Wave && random.oneIn(4))
      return "false";
    return condition(random.pick({Spread::Lane, Spread::Lane, Spread::Quad, Spread::Wave}), loops.empty() ? 4 : 8);
  }

  void kill() {
    text.line("call void @llvm.amdgcn.kill(i1 ", survivors(), ")");
    mayBeKilled = true;
  }

  void demote() { text.line("call void @llvm.amdgcn.wqm.demote(i1 ", survivors(), ")"); }

  /// Where there are helper lanes, the IR does not say whether they vote.
  void askLanes() {
    if (derives || random.oneIn(3))
      return assign(text.define("zext i1 ", text.define("call i1 @llvm.amdgcn.live.mask()"), " to i32"));
    std::string votes =
        text.define("call i", subtarget.waveSize, " @llvm.amdgcn.ballot(i1 ", condition(Spread::Lane), ")");
    assign(subtarget.waveSize == 64 ? text.define("trunc i64 ", votes, " to i32") : votes);
  }

  /// What the inactive lanes hold may have been settled in an outer block.
  void useWholeWave() {
    if (filled.empty() || random.oneIn(2))
      filled = text.define("call i32 @llvm.amdgcn.set.inactive(i32 ", variable(), ", i32 ", random.below(100), ")");
    std::string other = random.oneIn(3) ? text.define("call i32 @llvm.amdgcn.readlane(i32 ", filled, ", i32 ",
                                                      random.below(subtarget.waveSize), ")")
                                        : fromQuad(filled, random.below(256));
    filled = text.define("add i32 ", filled, ", ", other);
    assign(text.define("call i32 @llvm.amdgcn.strict.wwm(i32 ", filled, ")"));
  }

  /// Nor does it say whether they write through a pointer.
  void store() {
    std::string first = text.define("mul i32 ", lane, ", ", 4 * slotsForEachLane);
    std::string offset = text.define("add i32 ", first, ", ", 4 * random.below(slotsForEachLane));
    std::string value = variable();
    if (random.oneIn(3))
      text.define("call i32 @llvm.amdgcn.raw.buffer.atomic.add(i32 ", value, ", <4 x i32> %buffer, i32 ", offset,
                  ", i32 0, i32 0)");
    else if (derives || random.oneIn(2) || subtarget.generation < target::Generation::Gfx8)
      text.line("call void @llvm.amdgcn.raw.buffer.store(i32 ", value, ", <4 x i32> %buffer, i32 ", offset,
                ", i32 0, i32 0)");
    else
      text.line("store i32 ", value, ", ptr addrspace(1) ",
                text.define("getelementptr i8, ptr addrspace(1) %out, i32 ", offset));
  }

  Spread anySpread() { return random.pick({Spread::Wave, Spread::Quad, Spread::Quad, Spread::Lane, Spread::Lane}); }

  void nest(Spread inner) {
    Spread outer = std::exchange(spread, std::max(spread, inner));
    const std::string outerFilled = filled;
    ++depth;
    statements(random.between(1, 4));
    filled = outerFilled;
    --depth;
    spread = outer;
  }

  void branchTo(const std::string& test, Label ifTrue, Label ifFalse) {
    std::string first = text.edgeTo(ifTrue);
    text.line("br i1 ", test, ", ", first, ", ", text.edgeTo(ifFalse));
  }

  void branch() {
    Spread inner = anySpread();
    size_t count = text.variables.size();
    std::vector<Label> sides(random.between(1, 2));
    std::ranges::generate(sides, [&] { return text.newLabel(); });
    Label join = text.newLabel();
    branchTo(condition(inner), sides[0], sides.size() > 1 ? sides[1] : join);
    for (Label side : sides) {
      text.start(side, count);
      nest(inner);
      text.line("br ", text.edgeTo(join));
    }
    text.start(join, count);
  }

  /// Lanes leave it together as far as its spread says. A kill in one round comes before all of the next.
  void loop() {
    size_t count = text.variables.size();
    Loop made{text.newLabel(), std::max(spread, anySpread())};
    bool couldKill = std::exchange(mayKill, mayKill && (!mayDerive() || random.oneIn(4)));
    mayBeKilled |= mayKill;
    Label header = text.newLabel();
    text.variables.push_back({i32, "0"});
    text.line("br ", text.edgeTo(header));
    text.start(header, count + 1, std::vector(count + 1, true));
    loops.push_back(made);
    nest(made.spread);
    std::string& counter = text.variables.back().name;
    counter = text.define("add i32 ", counter, ", 1");
    std::string hasRounds = text.define("icmp ult i32 ", counter, ", ", random.between(2, 4));
    branchTo(text.define("and i1 ", hasRounds, ", ", condition(made.spread, 4)), header, made.exit);
    loops.pop_back();
    text.start(made.exit, count);
    mayKill = couldKill;
  }

  void leaveLoop() {
    const Loop& innermost = loops.back();
    if (spread > innermost.spread)
      return compute();
    Label next = text.newLabel();
    branchTo(condition(innermost.spread, 4), next, innermost.exit);
    text.start(next, text.variables.size());
  }

  void finish() {
    std::array<std::string, 4> channels;
    channels.fill("0");
    for (size_t index = 0; index < text.variables.size(); ++index)
      channels[index % 4] = text.define("xor i32 ", text.variables[index].name, ", ", channels[index % 4]);
    std::string operands;
    std::string vector = "poison";
    for (size_t index = 0; index < 4; ++index) {
      std::string value = text.define("bitcast i32 ", channels[index], " to float");
      append(operands, ", float ", value);
      if (returns)
        vector = text.define("insertelement <4 x float> ", vector, ", float ", value, ", i32 ", index);
    }
    if (returns)
      return text.line("ret <4 x float> ", vector);
    text.line("call void @llvm.amdgcn.exp.f32(i32 ", random.below(8), ", i32 15", operands, ", i1 true, i1 true)");
    text.line("ret void");
  }

  struct Loop {
    Label exit;
    Spread spread;
  };

  const target::Subtarget& subtarget;
  Random& random;
  const bool derives;
  const bool returns;
  FunctionText text;
  std::string lane;
  std::string filled; ///< a value that all lanes have, or nothing
  std::vector<Loop> loops;
  Spread spread = Spread::Wave; ///< of the conditions that lead here
  unsigned depth = 0;
  bool asksForHelpers = false;
  bool mayKill = true;
  bool mayBeKilled = false;
};

} // namespace

std::string writePixelShader(const target::Subtarget& subtarget, Random& random) {
  return PixelShader(subtarget, random).write();
}

} // namespace swell::fuzz
