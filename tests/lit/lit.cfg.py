# ruff: noqa: F821 (lit defines `config`)
"""Tests see swell's commands, and LLVM's (llc, llvm-mc, FileCheck, not) without their version suffix."""

import os

import lit.formats

config.name = "swell"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".s", ".sir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join([config.swell_tools, config.llvm_tools, os.environ["PATH"]])
config.substitutions.append(("%root", os.path.dirname(os.path.dirname(config.test_source_root))))
config.substitutions.append(("%build", os.path.dirname(config.swell_tools)))
# Runs a swell-check that may leave some functions undecided.
config.substitutions.append(("%none-differs", """sh -c '"$@" || test $? -eq 3' sh"""))
