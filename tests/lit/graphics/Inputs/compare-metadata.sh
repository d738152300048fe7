#!/usr/bin/env bash
# compare-metadata.sh FOLDER FORM PROCESSOR...: holds swell's PAL metadata for stages.ll against llc's, and its assembly
# against its object. FORM says what the front end has written.
set -euo pipefail
module=$(dirname "$0")/stages.ll
mkdir -p "$1"
cd "$1"
case $2 in
none) given='' ;;
list) given='!amdgpu.pal.metadata = !{!0} !0 = !{i32 11275, i32 1107296256, i32 268435483, i32 7}' ;;
registers) given='!amdgpu.pal.metadata.msgpack = !{!0}
  !0 = !{!"\81\B0amdpal.pipelines\91\82\A5.name\A1a\AA.registers\81\CD\2C\0B\CE\42\00\00\00"}' ;;
3.0) given='!amdgpu.pal.metadata.msgpack = !{!0} !0 = !{!"\81\AEamdpal.version\92\03\00"}' ;;
3.6) given='!amdgpu.pal.metadata.msgpack = !{!0} !0 = !{!"\81\AEamdpal.version\92\03\06"}' ;;
esac
cat "$module" - <<<"$given" >module.ll
shift 2

# The assembler adds an empty map of registers where there is none.
describe() {
  llvm-readelf --file-header --notes "$1" | tr ']' '\n' |
    grep 'ABI\|Flags\|^ *[-.a0-9[]\|^ *[A-Z_0-9]*: [0-9]*$' | grep -v 'amdgcn-\|registers: *{}'
}

for processor in "$@"; do
  echo "$processor"
  flags=(-mtriple=amdgcn--amdpal -mcpu="$processor")
  swellc "${flags[@]}" -filetype=obj module.ll -o ours
  llc "${flags[@]}" -filetype=obj module.ll -o theirs
  swellc "${flags[@]}" module.ll -o - | llvm-mc -triple=amdgcn--amdpal -mcpu="$processor" -filetype=obj -o assembled
  test "$(describe theirs | wc -l)" -gt 30
  diff <(describe theirs) <(describe ours)
  diff <(describe assembled) <(describe ours)
done
