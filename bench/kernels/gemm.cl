// Matrix products through LDS, with a tile of the result in each lane's registers.
#define GEMM(NAME, TYPE, TILE, DEPTH)                                                                       \
  kernel __attribute__((reqd_work_group_size(16, 16, 1))) void NAME(                                        \
      global const TYPE* restrict a, global const TYPE* restrict b, global TYPE* restrict c, int n) {       \
    local TYPE left[DEPTH][16 * TILE], right[DEPTH][16 * TILE];                                             \
    int x = get_local_id(0), y = get_local_id(1);                                                           \
    int column = get_group_id(0) * 16 * TILE, row = get_group_id(1) * 16 * TILE;                            \
    TYPE sums[TILE][TILE] = {0};                                                                            \
    for (int start = 0; start < n; start += DEPTH) {                                                        \
      _Pragma("unroll") for (int i = 0; i < TILE; ++i) {                                                    \
        left[y % DEPTH][x * TILE + i] = a[(start + y % DEPTH) * n + row + x * TILE + i];                    \
        right[y % DEPTH][x * TILE + i] = b[(start + y % DEPTH) * n + column + x * TILE + i];                \
      }                                                                                                     \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                         \
      _Pragma("unroll") for (int k = 0; k < DEPTH; ++k)                                                     \
        _Pragma("unroll") for (int i = 0; i < TILE; ++i)                                                    \
          _Pragma("unroll") for (int j = 0; j < TILE; ++j)                                                  \
            sums[i][j] += left[k][y * TILE + i] * right[k][x * TILE + j];                                   \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                         \
    }                                                                                                       \
    _Pragma("unroll") for (int i = 0; i < TILE; ++i)                                                        \
      _Pragma("unroll") for (int j = 0; j < TILE; ++j)                                                      \
        c[(row + y * TILE + i) * n + column + x * TILE + j] = sums[i][j];                                   \
  }

GEMM(gemm_f32_4, float, 4, 16)
GEMM(gemm_f32_8, float, 8, 16)
GEMM(gemm_f64_4, double, 4, 16)
