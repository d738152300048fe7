// A matrix product for each of several tile sizes, as a template library instantiates them.
#include <hip/hip_runtime.h>

template <typename Number, int rows, int columns>
__global__ __launch_bounds__(256) void multiply(Number* c, const Number* a, const Number* b, int n) {
  constexpr int side = 16;
  __shared__ Number left[side][side * rows], right[side][side * columns];
  const int x = threadIdx.x % side, y = threadIdx.x / side;
  const int firstRow = (blockIdx.y * side + y) * rows, firstColumn = (blockIdx.x * side + x) * columns;
  Number sums[rows][columns] = {};
  for (int start = 0; start < n; start += side) {
    for (int i = 0; i < rows; ++i)
      left[x][y * rows + i] = a[(firstRow + i) * n + start + x];
    for (int j = 0; j < columns; ++j)
      right[y][x * columns + j] = b[(start + y) * n + firstColumn + j];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < side; ++k)
      for (int i = 0; i < rows; ++i)
        for (int j = 0; j < columns; ++j)
          sums[i][j] += left[k][y * rows + i] * right[k][x * columns + j];
    __syncthreads();
  }
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j)
      c[(firstRow + i) * n + firstColumn + j] = sums[i][j];
}

template <typename Number>
const void* variants[4] = {(const void*)multiply<Number, 4, 4>, (const void*)multiply<Number, 4, 8>,
                          (const void*)multiply<Number, 8, 4>, (const void*)multiply<Number, 8, 8>};
template const void* variants<float>[4];
template const void* variants<double>[4];
template const void* variants<int>[4];
