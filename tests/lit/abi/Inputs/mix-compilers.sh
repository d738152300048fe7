#!/usr/bin/env bash
# mix-compilers.sh FOLDER PROCESSOR...: links caller.ll from one compiler with callee.ll from the other, and runs them.
set -eu
cd "$1"
shift
for processor in "$@"; do
  for compiler in llc swellc; do
    flags=()
    # llc 22 makes dual-issue pairs that the hardware gets wrong, and the emulator refuses.
    [[ $compiler == swellc ]] || flags=(-amdgpu-enable-vopd=0)
    for part in caller callee; do
      $compiler "${flags[@]}" -mtriple=amdgcn-amd-amdhsa -mcpu="$processor" -filetype=obj $part.ll -o $compiler-$part.o
    done
  done
  for pair in "swellc llc" "llc swellc" "swellc swellc"; do
    read -r caller callee <<<"$pair"
    echo "$processor: $caller calls $callee"
    ld.lld -shared "$caller-caller.o" "$callee-callee.o" -o linked.hsaco
    swell-run linked.hsaco --launch launch.json >run.txt
  done
done
