"""Copies bitcode of LLVM 22 from standard input to output, with the next epoch of the format."""

import sys

# After the producer's name, the identification block defines a one-operand record and then holds the epoch in it.
EPOCH_BIT = 227

bitcode = bytearray(sys.stdin.buffer.read())
bitcode[EPOCH_BIT // 8] ^= 1 << EPOCH_BIT % 8
sys.stdout.buffer.write(bitcode)
