// Averages frames into rows, measures the noise in them, and keeps the bins that stand above it.
// sifter.cpp defines the macros. A row is OCTETS of eight bins, and `rows` is a ring of `slots`.

// A work-item adds up one octet of one row. The first row already has `had` frames.
kernel void add_frames(global const float8* restrict powers, uint pitch, uint frames, uint had,
                       uint per_row, global float8* restrict rows, uint first_slot, uint slots) {
  const uint octet = get_global_id(0) % OCTETS, row = get_global_id(0) / OCTETS;
  if (row * per_row >= had + frames) return;
  const uint first = max(row * per_row, had) - had, end = min((row + 1) * per_row - had, frames);
  rows += (size_t)((first_slot + row) % slots) * OCTETS + octet;
  float8 sum = row == 0 && had > 0 ? *rows : 0;
  const float weight = 1.0f / per_row;
#pragma unroll 4
  for (uint frame = first; frame < end; ++frame) {
    sum += weight * powers[(size_t)frame * pitch + octet];
  }
  *rows = sum;
}

// A group takes one cell of one block of rows, and leaves the harmonic mean of its octets' powers,
// which signals in some of them hardly raise. With no valid row that is NaN.
kernel __attribute__((reqd_work_group_size(CELL_ITEMS, 1, 1))) void measure_cells(
    global const float8* restrict rows, uint first_slot, uint slots, uint per_block, float least,
    global float* restrict levels) {
  local float2 parts[CELL_ITEMS];
  const uint item = get_local_id(0), cell = get_group_id(0) % CELLS;
  first_slot += get_group_id(0) / CELLS * per_block;
  float2 own = 0;
  for (uint task = item; task < per_block * CELL_OCTETS; task += CELL_ITEMS) {
    const size_t slot = (first_slot + task / CELL_OCTETS) % slots;
    const float8 eight = rows[slot * OCTETS + cell * CELL_OCTETS + task % CELL_OCTETS];
    const float4 four = eight.lo + eight.hi;
    const float power = (four.x + four.y + four.z + four.w) / min(BINS, 8);
    if (power == power) own += (float2)(1, 1 / clamp(power, least, 1e30f));
  }
  parts[item] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item > 0) return;
  for (uint i = 1; i < CELL_ITEMS; ++i) own += parts[i];
  levels[get_group_id(0)] = own.x / own.y;
}

bool stands_out(float8 power, float limit) {
  const float4 four = fmax(power.lo, power.hi);
  return fmax(fmax(four.x, four.y), fmax(four.z, four.w)) > limit;
}

// A group takes one segment of one row. Octets with a bin above `threshold` times the floor go to
// `found` in order, each as its number and its ratios to the floor. `index` starts with their count,
// and then has the first and the count of each segment. The first row is `had` into its block.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void sift(
    global const float8* restrict rows, uint first_slot, uint slots, uint had, uint per_block,
    global const float* restrict floors, float threshold, global uint* index,
    global uint* restrict found) {
  local uint places[ITEMS];
  const uint item = get_local_id(0), row = get_group_id(0) / SEGMENTS;
  const uint first = get_group_id(0) % SEGMENTS * SEGMENT + item * (SEGMENT / ITEMS);
  const uint end = min(first + SEGMENT / ITEMS, (uint)OCTETS);
  rows += (size_t)((first_slot + row) % slots) * OCTETS;
  floors += (had + row) / per_block * CELLS;
  uint count = 0;
  for (uint i = first; i < end; ++i) {
    count += stands_out(rows[i], threshold * floors[min(i / CELL_OCTETS, CELLS - 1u)]) ? 1 : 0;
  }
  places[item] = count;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (item == 0) {
    uint all = 0;
    for (uint i = 0; i < ITEMS; ++i) all += places[i];
    uint place = all > 0 ? atomic_add(index, all) : 0;
    index[2 * get_group_id(0) + 1] = place;
    index[2 * get_group_id(0) + 2] = all;
    for (uint i = 0; i < ITEMS; ++i) {
      const uint own = places[i];
      places[i] = place;
      place += own;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  found += (size_t)places[item] * 9;
  for (uint i = first; i < end && count > 0; ++i) {
    const float noise = floors[min(i / CELL_OCTETS, CELLS - 1u)];
    if (!stands_out(rows[i], threshold * noise)) continue;
    found[0] = i;
    vstore8(as_uint8(fmin(rows[i] / noise, 1e28f)), 0, found + 1);
    found += 9;
  }
}
