#!/usr/bin/env bash
# run-on.sh FOLDER PROCESSOR...: compiles FOLDER/module.ll at -O0 and -O3, and runs FOLDER/launch.json.
set -eu
cd "$1"
shift
for processor in "$@"; do
  for level in -O0 -O3; do
    echo "$processor $level"
    swellc -mcpu="$processor" $level -verify-machineinstrs -filetype=hsaco module.ll
    swell-run module.hsaco --launch launch.json >run.txt
  done
done
