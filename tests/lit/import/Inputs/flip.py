"""flip.py BIT: copies standard input to output, with that bit inverted."""

import sys

byte, bit = divmod(int(sys.argv[1]), 8)
data = bytearray(sys.stdin.buffer.read())
data[byte] ^= 1 << bit
sys.stdout.buffer.write(data)
