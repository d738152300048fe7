#define ID __builtin_amdgcn_workitem_id_x()

// CHECK-LABEL: {{^}}array_to_registers:
// CHECK-NOT: {{s_cbranch|scratch_}}
// CHECK: s_endpgm
kernel void array_to_registers(global int* data) {
  int tile[8][8];
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j < 8; ++j)
      tile[i][j] = data[ID * 64 + i * 8 + j] * (i + 1);
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j <= i; ++j)
      data[ID * 64 + i * 8 + j] = tile[j][i] ^ tile[i][j];
}

// CHECK-LABEL: {{^}}halving:
// CHECK-COUNT-6: s_barrier
// CHECK-NOT: s_barrier
// CHECK: s_endpgm
kernel void halving(global int* data) {
  for (unsigned step = 32; step > 0; step >>= 1) {
    data[ID] = data[ID] * 3 + step;
    __builtin_amdgcn_s_barrier();
  }
}

// CHECK-LABEL: {{^}}unknown_start:
// CHECK-NOT: s_cbranch
// CHECK: s_endpgm
kernel void unknown_start(global int* out, int start) {
  int product = 1;
  for (int i = start; i < start + 4; ++i)
    product *= i + ID;
  out[ID] = product;
}

// The end may wrap, but not between the rounds.
// CHECK-LABEL: {{^}}aligned_start:
// CHECK-NOT: s_cbranch
// CHECK: s_endpgm
kernel void aligned_start(global unsigned* out, unsigned tile) {
  unsigned product = 1;
  for (unsigned i = tile * 128; i < (tile + 1) * 128 - 32; i += 32)
    product *= i + ID;
  out[ID] = product;
}

// CHECK-LABEL: {{^}}forbidden:
// CHECK: s_sleep
// CHECK-NOT: s_sleep
// CHECK: s_cbranch
// CHECK-NOT: s_sleep
// CHECK: s_endpgm
kernel void forbidden(global int* out) {
#pragma nounroll
  for (int i = 0; i < 4; ++i)
    __builtin_amdgcn_s_sleep(1);
  out[ID] = 1;
}

// CHECK-LABEL: {{^}}by_three:
// CHECK-COUNT-3: s_sleep
// CHECK-NOT: s_sleep
// CHECK: s_endpgm
kernel void by_three(global int* out, int rounds) {
  int sum = 0;
#pragma unroll 3
  for (int i = 0; i < (rounds & 15); ++i) {
    __builtin_amdgcn_s_sleep(1);
    sum = sum * 5 + i;
  }
  out[ID] = sum;
}

// One test serves eight rounds.
// CHECK-LABEL: {{^}}long_loop:
// CHECK-COUNT-8: s_sleep
// CHECK-NOT: s_sleep
// CHECK: s_cbranch
// CHECK-NOT: s_cbranch
// CHECK: s_endpgm
kernel void long_loop(global unsigned* out) {
  unsigned sum = ID;
  for (int i = 0; i < 1000; ++i) {
    __builtin_amdgcn_s_sleep(1);
    sum = sum * sum + 7;
  }
  out[ID] = sum;
}

// CHECK-LABEL: {{^}}invariant_load:
// CHECK: ds_load_b32
// CHECK-NOT: ds_load_b32
// CHECK: [[LOOP:.L.*]]:
// CHECK-NOT: ds_load_b32
// CHECK: s_cbranch{{.*}} [[LOOP]]
kernel void invariant_load(global int* out, local int* shared, int rounds) {
  shared[ID] = ID * rounds;
  int i = 0;
  __builtin_amdgcn_s_barrier();
  do
    out[ID * 8 + i] = shared[ID] + shared[ID] * i;
  while (++i < (rounds & 7));
}

// CHECK-LABEL: {{^}}sum_in_memory:
// CHECK: [[LOOP:.L.*]]:
// CHECK-NOT: global_store
// CHECK: s_cbranch{{.*}} [[LOOP]]
// CHECK: global_store
kernel void sum_in_memory(global unsigned* restrict sums, global unsigned* restrict terms, int rounds) {
  int i = 0;
  do
    sums[ID] += terms[ID + i];
  while (++i < (rounds & 7));
}

// Here the sum may be among the terms.
kernel void sum_among_terms(global unsigned* numbers, int rounds) {
  global unsigned* mine = numbers + ID * 8;
  for (int i = 0; i < (rounds & 7); ++i)
    mine[2] += mine[i];
}

// The lanes that leave in different rounds must not vote together.
kernel void vote_then_break(global unsigned* out, int rounds) {
  unsigned votes = 0;
  for (int i = 0; i < (rounds & 7); ++i) {
    bool leaves = false;
    if ((ID & 7) == i) {
      votes = __builtin_amdgcn_ballot_w32(true);
      leaves = true;
    }
    if (leaves)
      break;
    votes += i;
  }
  out[ID] = votes;
}

// Four rounds share a test, and the loop itself does the rest.
// CHECK-LABEL: {{^}}uniform_count:
// CHECK-COUNT-5: v_mul_lo_u32
// CHECK-NOT: v_mul_lo_u32
// CHECK: s_endpgm
kernel void uniform_count(global unsigned* out, int first, int end) {
  unsigned sum = ID;
  for (int i = first; i < end; ++i)
    sum = sum * sum ^ i;
  out[ID] = sum;
}

// CHECK-LABEL: {{^}}divergent_count:
// CHECK: v_mul_lo_u32
// CHECK-NOT: v_mul_lo_u32
// CHECK: s_endpgm
kernel void divergent_count(global unsigned* out, int end) {
  unsigned sum = ID;
  for (int i = ID; i < end; ++i)
    sum = sum * sum ^ i;
  out[ID] = sum;
}

// The loads of four rounds would not fit in the registers.
typedef unsigned wide __attribute__((ext_vector_type(16)));
// CHECK-LABEL: {{^}}many_loads:
// CHECK-COUNT-8: global_load_b128
// CHECK-NOT: global_load
// CHECK: s_endpgm
kernel void many_loads(global wide* restrict to, global wide* restrict from, int end) {
  for (int i = 0; i < end; ++i) {
    const wide first = from[ID + i], second = from[ID + i + 64];
    to[ID * 64 + i] = first;
    to[ID * 64 + i + 4096] = second;
  }
}

// The bound less four steps would wrap, in one direction or the other.
kernel void near_the_ends(global unsigned* out, unsigned few, int edge) {
  unsigned sum = ID;
  for (unsigned i = 0; i < few % 11; i += 3)
    sum = sum * sum ^ i;
  for (int i = __INT_MAX__; i > __INT_MAX__ - (edge & 15); --i)
    sum = sum * sum ^ i;
  out[ID] = sum;
}

constant double coefficients[64] = {0.1, 0.3, 0.7, 1.1, [32] = 1.3, 1.7, 1.9};
// CHECK-LABEL: {{^}}wide_table:
// CHECK: s_load_b512
// CHECK: s_cbranch
kernel void wide_table(global double* out) {
  double x = out[ID], sum = 0;
  for (int i = 0; i < 64; ++i)
    sum = __builtin_fma(sum, x, coefficients[i]) * x;
  out[ID] = sum;
}
