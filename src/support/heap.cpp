#include "support/heap.h"

#include <llvm/Support/Alignment.h>

#include <malloc.h>
#include <sys/mman.h>

namespace swell {

void tuneHeapForCompiling() {
  // By default the heap gives memory back after a pass, and the next one has to fault it in again.
  constexpr int step = 32 << 20;
  mallopt(M_TOP_PAD, step);
  mallopt(M_MMAP_THRESHOLD, step);
  mallopt(M_TRIM_THRESHOLD, 4 * step);

  // Ask for huge pages. A block that is never touched fills the heap up to the first, so that all else lands in them.
  const llvm::Align hugePage(2 << 20);
  constexpr size_t beyondFirstStep = 256 << 10;
  constexpr size_t chunkHeaders = 64;
  static char* volatile filler = static_cast<char*>(malloc(beyondFirstStep));
  const size_t gap = llvm::offsetToAlignedAddr(filler + beyondFirstStep + chunkHeaders, hugePage) + beyondFirstStep;
  madvise(filler + gap + chunkHeaders, step - 2 * hugePage.value(), MADV_HUGEPAGE);
  filler = static_cast<char*>(realloc(filler, gap));
}

} // namespace swell
