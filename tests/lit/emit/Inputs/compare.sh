#!/usr/bin/env bash
# compare.sh assembler|linker|llc FOLDER PROCESSOR...: compares what swell makes of module.ll with what that tool does.
# VERSION in the environment chooses the code object version.
set -euo pipefail
module=$(dirname "$0")/module.ll
tool=$1
mkdir -p "$2"
cd "$2"
shift 2
if [[ -v VERSION ]]; then
  sed "\$a !llvm.module.flags = !{!999}\n!999 = !{i32 1, !\"amdhsa_code_object_version\", i32 ${VERSION}00}" "$module" >module.ll
  module=module.ll
fi

# Each of these prints what must be equal, without the addresses and indices that need not be.
symbols() { llvm-readelf "$1" "$2" | awk '$1 ~ /:$/ && ($5 == "GLOBAL" || $5 == "WEAK") { $1 = $2 = ""; $7 = $7 == "UND"; print }' | sort; }
contents() { llvm-readelf --notes -x .text -x .rodata -x .data -x .data.rel.ro -x my.data "$1" | grep -v '^Hex\|^Displ'; }
header() { llvm-readelf --file-header "$1" | grep 'ABI\|Flags\|Type'; }
relocations() { llvm-readelf --relocations "$1" | awk '/R_AMDGPU/ { print $3, ($3 ~ /ABS64|GOT/ && $5 !~ /^[.]|callee/ ? $5 $6 $7 : "") }' | sort; }
metadata() { llvm-readelf --notes "$1" | grep '^ *[-.a]' | grep -v 'gpr_count\|NT_AMDGPU'; }
descriptors() { llvm-objdump -D -j .rodata "$1" | grep amdhsa_ | grep -v 'next_free\|accum_offset\|inst_pref'; }

for processor in "$@"; do
  echo "$processor"
  swellc -mcpu="$processor" -filetype=obj "$module" -o ours
  case $tool in
  assembler)
    swellc -mcpu="$processor" "$module" -o - | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu="$processor" -filetype=obj -o theirs
    describe() { header "$1" && contents "$1" && symbols --symbols "$1" && relocations "$1"; }
    ;;
  linker)
    ld.lld -shared ours -o theirs
    swellc -mcpu="$processor" -filetype=hsaco "$module" -o ours
    describe() { header "$1" && metadata "$1" && symbols --dyn-symbols "$1" && relocations "$1"; }
    ;;
  llc)
    llc -mcpu="$processor" -filetype=obj "$module" -o theirs
    describe() { header "$1" && metadata "$1" && descriptors "$1" && symbols --symbols "$1" | sed 's/[0-9]* FUNC/FUNC/' | sort; }
    ;;
  esac
  describe ours >ours.txt
  describe theirs >theirs.txt
  diff ours.txt theirs.txt
done
