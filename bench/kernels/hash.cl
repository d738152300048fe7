// Long straight runs of 32-bit and 64-bit integer arithmetic, as in password and block hashes.
#define MIX(NAME, TYPE, BITS, ROUNDS)                                                         \
  kernel void NAME(global const TYPE* restrict blocks, global TYPE* restrict digests) {       \
    size_t id = get_global_id(0);                                                             \
    TYPE w[16], s[8];                                                                         \
    _Pragma("unroll") for (int i = 0; i < 16; ++i) w[i] = blocks[id * 16 + i];                \
    _Pragma("unroll") for (int i = 0; i < 8; ++i) s[i] = (TYPE)0x9e3779b97f4a7c15 * (i + 1);  \
    _Pragma("unroll") for (int r = 0; r < ROUNDS; ++r) {                                      \
      TYPE a = s[r % 8], b = s[(r + 1) % 8], c = s[(r + 2) % 8], d = w[(r + 1) % 16];         \
      w[r % 16] += (rotate(d, (TYPE)(BITS - 7)) ^ rotate(d, (TYPE)13) ^ d >> 3) + w[(r + 9) % 16]; \
      TYPE t = (rotate(a, (TYPE)5) ^ rotate(a, (TYPE)21)) + ((a & b) | (~a & c)) + w[r % 16]; \
      s[(r + 4) % 8] += t;                                                                    \
      s[(r + 7) % 8] += t + (TYPE)0x2545f4914f6cdd1d * r;                                     \
    }                                                                                         \
    _Pragma("unroll") for (int i = 0; i < 8; ++i) digests[id * 8 + i] = s[i];                 \
  }

MIX(mix32, uint, 32, 160)
MIX(mix64, ulong, 64, 96)
