#include "tiled_loop.h"

namespace swell::fuzz {
namespace {

/// How a tile gets into LDS, and what orders that with its reads.
enum class Pipeline : uint8_t {
  ThroughRegisters, ///< one buffer, between two barriers
  Direct,           ///< two buffers in turn, one barrier, and perhaps alias scopes
  DirectInWave,     ///< two buffers at constant places, each wave on its own: only the compiler's waits order them
};

class TiledLoop {
public:
  TiledLoop(Plan& plan, Random& random) : plan(plan), random(random) {
    std::vector<Matrix> matrices = matricesOf(plan.subtarget);
    std::erase_if(matrices, [](const Matrix& each) { return each.factor.isFloat() || each.accumulator.count > 16; });
    matrix =
        matrices.empty() || random.oneIn(8) ? Matrix{"", i32.withCount(2), i32.withCount(2)} : random.pick(matrices);
    plan.items = plan.subtarget.waveSize * random.pick({1, 2, 2, 4});
    target::Generation generation = plan.subtarget.generation;
    if (generation == target::Generation::Gfx9 || generation == target::Generation::Gfx10)
      pipeline = random.pick({Pipeline::ThroughRegisters, Pipeline::Direct, Pipeline::DirectInWave});
  }

  std::string write() {
    enter();
    std::vector<std::string> sums;
    for (unsigned index = 0; index < rows * columns; ++index)
      sums.push_back(concat("%sum", index));
    std::string prologue = std::exchange(text, {});
    round(sums);
    line("%next = add nuw nsw i32 %round, 1");
    line("%again = icmp ult i32 %next, %rounds");
    line("br i1 %again, label %loop, label %exit");
    append(text, "exit:\n");
    leave(sums);

    std::string phis = "loop:\n  %round = phi i32 [ 0, %entry ], [ %next, %loop ]\n";
    for (auto [index, sum] : llvm::enumerate(sums))
      append(phis, "  %sum", index, " = phi ", matrix.accumulator, " [ ",
             random.oneIn(12) ? "splat (i32 3)" : "zeroinitializer", ", %entry ], [ ", sum, ", %loop ]\n");
    return concat(heading(), prologue, phis, text, ending());
  }

private:
  template <typename... Parts>
  void line(const Parts&... parts) {
    append(text, "  ", parts..., "\n");
  }
  template <typename... Parts>
  std::string define(const Parts&... parts) {
    std::string name = concat("%v", names++);
    line(name, " = ", parts...);
    return name;
  }

  unsigned sliceBytes() const { return plan.items * 4; }
  unsigned tileBytes() const { return slices * sliceBytes(); }

  std::string heading() const {
    std::string heading;
    for (const char* name : {"@tiles", "@other"})
      append(heading, name, " = internal addrspace(3) global [", 2 * tileBytes(), " x i8] poison, align 16\n");
    append(heading,
           "\ndefine amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(1) %c");
    for (const Value& argument : plan.arguments)
      append(heading, ", ", argument);
    return heading + ") #0 {\nentry:\n";
  }

  std::string ending() const {
    return concat("}\n\nattributes #0 = { convergent \"amdgpu-flat-work-group-size\"=\"1,", plan.items, "\" }\n\n",
                  "!0 = !{!\"tiles\"}\n!1 = !{!\"copies\", !0}\n!2 = !{!1}\n");
  }

  std::string at(std::string_view space, std::string_view base, std::string_view offset) {
    return define("getelementptr inbounds i8, ptr addrspace(", space, ") ", base, ", i32 ", offset);
  }

  void hint() {
    if (!hasHints || !random.oneIn(6))
      return;
    unsigned mask = random.pick({0x1, 0x2, 0x4, 0x8, 0x8, 0x10, 0x20, 0x80, 0x100, 0x100, 0x200, 0x400});
    std::string hints[] = {
        concat("sched.barrier(i32 ", random.pick({0u, mask, random.below(0x800)})),
        concat("sched.group.barrier(i32 ", mask, ", i32 ", random.between(0, 3), ", i32 ", random.oneIn(5)),
        concat("sched.group.barrier(i32 8, i32 1, i32 0"),
        concat("iglp.opt(i32 ", random.below(2)),
        concat("s.setprio(i16 ", random.below(4)),
    };
    line("call void @llvm.amdgcn.", hints[random.below(std::size(hints))], ")");
  }

  void barrier() {
    line("fence syncscope(\"workgroup\") release");
    line("call void @llvm.amdgcn.s.barrier()");
    line("fence syncscope(\"workgroup\") acquire");
  }

  /// Where the work-item finds a slice of the tile of a round.
  std::string source(std::string_view round, unsigned slice) {
    return at("1", at("1", "%mine", define("mul i32 ", round, ", 68")), concat(slice * 1024));
  }

  std::vector<std::string> fetch(std::string_view round) {
    std::vector<std::string> words;
    for (unsigned slice = 0; slice < slices; ++slice, hint())
      words.push_back(define("load i32, ptr addrspace(1) ", source(round, slice)));
    return words;
  }

  void put(const std::vector<std::string>& words) {
    for (unsigned slice = 0; slice < slices; ++slice, hint())
      line("store i32 ", words[slice], ", ptr addrspace(3) ",
           at("3", at("3", "@tiles", "%word"), concat(slice * sliceBytes())));
  }

  void copy(std::string_view round, std::string_view tile) {
    for (unsigned slice = 0; slice < slices; ++slice, hint())
      line("call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) ", source(round, slice), ", ptr addrspace(3) ",
           at("3", at("3", tile, "%wave"), concat(slice * sliceBytes())), ", i32 4, i32 0, i32 0)",
           hasScopes ? ", !alias.scope !2" : "");
  }

  /// Every 16 lanes read the same, as gfx11's matrix instructions demand.
  std::string readFactor(std::string_view tile) {
    unsigned bytes = matrix.factor.bytes();
    unsigned span = pipeline == Pipeline::DirectInWave ? plan.subtarget.waveSize * 4 : sliceBytes();
    std::string place =
        define("and i32 ", define("mul i32 %row, ", bytes * random.pick({1, 3, 5})), ", ", span - bytes);
    if (pipeline == Pipeline::DirectInWave)
      place = define("or i32 %wave, ", place);
    hint();
    return define("load ", matrix.factor, ", ptr addrspace(3) ",
                  at("3", at("3", tile, place), concat(random.below(slices) * sliceBytes())), ", align ", bytes,
                  hasScopes && !random.oneIn(8) ? ", !noalias !2" : "");
  }

  std::string multiplyAdd(const std::string& a, const std::string& b, const std::string& sum) {
    Type factor = matrix.factor;
    Type type = matrix.accumulator;
    hint();
    if (matrix.name.empty())
      return define("add ", type, ' ', sum, ", ", define("mul ", type, ' ', a, ", ", b));
    std::string call = concat("call ", type, " @llvm.amdgcn.", matrix.name);
    if (matrix.name.starts_with("mfma"))
      return define(call, '(', factor, ' ', a, ", ", factor, ' ', b, ", ", type, ' ', sum, ", i32 0, i32 0, i32 0)");
    return define(call, "(i1 1, ", factor, ' ', a, ", i1 0, ", factor, ' ', b, ", ", type, ' ', sum, ", i1 0)");
  }

  void multiply(std::string_view tile, std::vector<std::string>& sums) {
    for (int step = random.between(1, 3); step; --step) {
      std::vector<std::string> factors;
      while (factors.size() < rows + columns)
        factors.push_back(readFactor(tile));
      for (auto [index, sum] : llvm::enumerate(sums))
        sum = multiplyAdd(factors[index / columns], factors[rows + index % columns], sum);
    }
  }

  void enter() {
    hasScopes = pipeline == Pipeline::Direct && !random.oneIn(3);
    line("%id = call i32 @llvm.amdgcn.workitem.id.x()");
    line("%word = shl i32 %id, 2");
    line("%row = and i32 %id, 15");
    line("%wave = call i32 @llvm.amdgcn.readfirstlane(i32 %word)");
    line("%mine = getelementptr inbounds i8, ptr addrspace(1) %in, i32 %word");
    line("%rounds = and i32 %x, 3");
    pipeline == Pipeline::ThroughRegisters ? put(fetch("0")) : copy("0", "@tiles");
    line("br label %loop");
  }

  void round(std::vector<std::string>& sums) {
    std::string ahead = define("add i32 %round, 1");
    if (pipeline == Pipeline::ThroughRegisters) {
      std::vector<std::string> words = fetch(ahead);
      barrier();
      multiply("@tiles", sums);
      barrier();
      put(words);
    } else if (pipeline == Pipeline::Direct) {
      auto tileOf = [&](std::string_view round) {
        return at("3", "@tiles", define("mul i32 ", define("and i32 ", round, ", 1"), ", ", tileBytes()));
      };
      barrier();
      copy(ahead, tileOf(ahead));
      multiply(tileOf("%round"), sums);
    } else {
      std::string second = random.oneIn(2) ? "@other" : at("3", "@tiles", concat(tileBytes()));
      line("call void @llvm.amdgcn.wave.barrier()");
      copy(define("add i32 %round, 7"), second);
      multiply("@tiles", sums);
      line("call void @llvm.amdgcn.wave.barrier()");
      copy(ahead, "@tiles");
      multiply(second, sums);
    }
  }

  void leave(const std::vector<std::string>& sums) {
    Type type = matrix.accumulator;
    std::string digest = "zeroinitializer";
    for (const std::string& sum : sums)
      digest = define("add ", type, ' ', sum, ", ", define("mul ", type, ' ', digest, ", splat (i32 31)"));
    line("store ", type, ' ', digest, ", ptr addrspace(1) ", at("1", "%out", define("mul i32 %id, ", outputBytes)),
         ", align 16");
    line("ret void");
  }

  Plan& plan;
  Random& random;
  Matrix matrix;
  Pipeline pipeline = Pipeline::ThroughRegisters;
  unsigned slices = random.between(1, 4); ///< of a tile, each with a dword from every work-item
  unsigned rows = random.between(1, 3);
  unsigned columns = random.between(1, 3);
  bool hasHints = random.oneIn(2);
  bool hasScopes = false;
  std::string text;
  unsigned names = 0;
};

} // namespace

std::string writeTiledLoop(Plan& plan, Random& random) {
  return TiledLoop(plan, random).write();
}

} // namespace swell::fuzz
