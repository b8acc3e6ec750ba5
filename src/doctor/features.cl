// Each kernel is built alone, so that a compiler's trouble with one does not hide the others.
// Every work-item writes `out[i]`; features.cpp knows the answers.

#if defined(CHECK_words)
kernel void check(global uint* out) {
  const uint i = get_global_id(0);
  out[i] = i * i + get_local_id(0);
}

#elif defined(CHECK_bytes)
kernel void check(global uchar* out) {
  const uint i = get_global_id(0);
  if (i % 3 != 0) out[i] = (uchar)(7 * i);
}

#elif defined(CHECK_local)
kernel void check(global uint* out) {
  local uint tile[WORDS];
  const uint item = get_local_id(0), items = get_local_size(0);
  for (uint k = item; k < WORDS; k += items) tile[k] = k * k + get_group_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  for (uint k = item; k < WORDS; k += items) sum += tile[WORDS - 1 - k];
  out[get_global_id(0)] = sum;
}

#elif defined(CHECK_atomics)
kernel void check(global uint* out) {
  local uint in_group;
  const uint i = get_global_id(0);
  if (get_local_id(0) == 0) in_group = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&in_group, i);
  atomic_inc(out + i % 3);
  atomic_max(out + 3, i);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_add(out + 4, in_group);
}

#elif defined(CHECK_long)
kernel void check(global long* out) {
  const long i = (int)get_global_id(0);
  if (i < 1000) out[i] = i * 0x100000001L / 3;
}

#elif defined(CHECK_images)
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
kernel void check(read_only image2d_t from, write_only image2d_t to) {
  const int width = get_image_width(from), i = get_global_id(0);
  const int2 at = (int2)(i % width, i / width);
  write_imagef(to, at, read_imagef(from, exact, at).wzyx);
}

#elif defined(CHECK_double)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void check(global double* out) {
  const uint i = get_global_id(0);
  out[i] = out[i] * 3 + i;
}
#endif
