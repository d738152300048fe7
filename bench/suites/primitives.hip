// rocPRIM's sorts, scans and reductions against the host's. Prints a line for each case.

#include <hip/hip_runtime.h>
#include <rocprim/device/device_merge_sort.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

/// `run(storage, bytes, in, out)` is called as rocPRIM has it: first for the size of the storage, and then to work.
template <typename Value, typename Run>
void test(const char* name, const char* type, const std::vector<Value>& input, const std::vector<Value>& expected, Run run) {
  Value *in = nullptr, *out = nullptr;
  void* storage = nullptr;
  size_t bytes = 0;
  std::vector<Value> actual(expected.size());
  bool ran = !hipMalloc(&in, input.size() * sizeof(Value)) && !hipMalloc(&out, actual.size() * sizeof(Value)) &&
             !hipMemcpy(in, input.data(), input.size() * sizeof(Value), hipMemcpyDefault) &&
             !run(storage, bytes, in, out) && !hipMalloc(&storage, bytes) && !run(storage, bytes, in, out) &&
             !hipMemcpy(actual.data(), out, actual.size() * sizeof(Value), hipMemcpyDefault) && !hipFree(in) &&
             !hipFree(out) && !hipFree(storage);
  std::printf("  %s(%s,%zu): %s\n", name, type, input.size(), ran && actual == expected ? "OK" : "FAIL");
}

template <typename Value>
void testAll(const char* type) {
  std::mt19937 random;
  for (size_t size : {1, 63, 1000, 4097, 50'000, 300'001}) {
    // Small integers, whose sums are exact in any order.
    std::vector<Value> input(size);
    std::generate(input.begin(), input.end(), [&] { return Value(int(random() % 101) - 50); });
    std::vector<Value> expected = input;
    std::partial_sum(input.begin(), input.end(), expected.begin());
    test("inclusive_scan", type, input, expected, [&](void* storage, size_t& bytes, Value* in, Value* out) {
      return rocprim::inclusive_scan(storage, bytes, in, out, size, rocprim::plus<Value>());
    });
    test("reduce", type, input, {expected.back()}, [&](void* storage, size_t& bytes, Value* in, Value* out) {
      return rocprim::reduce(storage, bytes, in, out, Value(), size, rocprim::plus<Value>());
    });
    expected.insert(expected.begin(), Value());
    expected.pop_back();
    test("exclusive_scan", type, input, expected, [&](void* storage, size_t& bytes, Value* in, Value* out) {
      return rocprim::exclusive_scan(storage, bytes, in, out, Value(), size, rocprim::plus<Value>());
    });

    std::generate(input.begin(), input.end(), [&] { return Value(int(random())); });
    expected = input;
    std::sort(expected.begin(), expected.end());
    test("radix_sort", type, input, expected, [&](void* storage, size_t& bytes, Value* in, Value* out) {
      return rocprim::radix_sort_keys(storage, bytes, in, out, size);
    });
    test("merge_sort", type, input, expected, [&](void* storage, size_t& bytes, Value* in, Value* out) {
      return rocprim::merge_sort(storage, bytes, in, out, size, rocprim::less<Value>());
    });
  }
}

int main() {
  testAll<int>("int");
  testAll<double>("double");
}
