#!/usr/bin/env bash
# plant.sh FILE.ll PROCESSOR SED_SCRIPT: checks llc's code for the module after an edit, which must change something.
# An empty script leaves the code as it is.
set -euo pipefail
stem=${1%.ll}
llc -mtriple=amdgcn-amd-amdhsa -mcpu="$2" "$1" -o "$stem.s"
sed -E "$3" "$stem.s" >"$stem.edited.s"
if [[ -n $3 ]] && cmp -s "$stem.s" "$stem.edited.s"; then
  echo "the edit changed nothing"
  exit 9
fi
llvm-mc -triple=amdgcn-amd-amdhsa -mcpu="$2" -filetype=obj "$stem.edited.s" -o "$stem.o"
ld.lld -shared "$stem.o" -o "$stem.hsaco"
swell-check "$1" --code-object="$stem.hsaco" "${@:4}"
