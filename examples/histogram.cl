// Counts bytes in LDS, then adds each work-group's counts to the result.
kernel void histogram(global const uchar* bytes, uint size, global uint* counts) {
  local uint partial[16];
  uint lane = get_local_id(0);
  if (lane < 16)
    partial[lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint i = get_group_id(0) * get_local_size(0) + get_local_id(0); i < size; i += get_global_size(0))
    atomic_inc(&partial[bytes[i] / 16]);
  barrier(CLK_LOCAL_MEM_FENCE);

  if (lane < 16 && partial[lane] != 0)
    atomic_add(&counts[lane], partial[lane]);
}
