// Adds the powers that a launch of the transform left to the analyser's running totals.
// totals.cpp defines the macros. A run has PLANES rows of powers: sum, max and min, or just one.

#define JOIN(a, b) a##b
#define WIDE(name, width) JOIN(name, width)
typedef WIDE(float, WIDTH) floats;
typedef WIDE(uchar, WIDTH) bytes;

// Within 2e-6, and far quicker on a CPU than the library's.
floats quick_log2(floats x) {
  const WIDE(int, WIDTH) exponent = (WIDE(as_int, WIDTH)(x) - 0x3F3504F3) >> 23;
  const floats near_one = WIDE(as_float, WIDTH)(WIDE(as_int, WIDTH)(x) - (exponent << 23));
  const floats z = (near_one - 1) / (near_one + 1), square = z * z;
  return WIDE(convert_float, WIDTH)(exponent) +
         z * (2.88539008f + square * (0.96179669f + square * 0.57707802f));
}

// A work-item owns some bins of one share of the totals: their sum, its error, max and min.
// Once the max has passed HUGE_POWER the sum is kept times HUGE_SCALE, so that it cannot overflow.
kernel void fold(global const floats* restrict powers, uint runs, global floats* restrict totals,
#if ITEMS == 1
                 global bytes* restrict levels, uint uncounted) {
  levels += (size_t)uncounted * (PITCH / WIDTH);
#else
                 global bytes* restrict levels) {
#endif
  const size_t bin = get_global_id(0) % (PITCH / WIDTH), share = get_global_id(0) / (PITCH / WIDTH);
  if (share >= SHARES) return;
  const size_t row = PITCH / WIDTH, plane = SHARES * row;
  totals += share * row + bin;
  floats sum = totals[0], lost = totals[plane], most = totals[2 * plane], least = totals[3 * plane];
#pragma unroll 4
  for (size_t run = share; run < runs; run += SHARES) {
    global const floats* own = powers + run * PLANES * row + bin;
    const floats power = own[0], high = own[PLANES / 2 * row], low = own[(PLANES - 1) * row];
    floats added = power == power ? power : 0;
#if MAY_BE_HUGE
    const floats shrink = (high > HUGE_POWER) & (most <= HUGE_POWER) ? (floats)HUGE_SCALE : 1;
    sum *= shrink;
    lost *= shrink;
    added *= (high > HUGE_POWER) | (most > HUGE_POWER) ? (floats)HUGE_SCALE : 1;
#endif
    added -= lost;
    const floats next = sum + added;
    lost = next - sum - added;
    sum = next;
    most = high > most ? high : most;
    least = low < least ? low : least;
#if PLANES == 1 && LEVELS > 0
    floats level = power > 0 ? quick_log2(power) * LEVEL_SCALE + LEVEL_OFFSET : 0;
    level = level < 0 ? 0 : level > LEVELS - 1 ? LEVELS - 1 : level;
    level = power == power ? level : LEVELS;
    levels[run * row + bin] = WIDE(convert_uchar, WIDTH)(WIDE(convert_int, WIDTH)(level));
#endif
  }
  totals[0] = sum;
  totals[plane] = lost;
  totals[2 * plane] = most;
  totals[3 * plane] = least;
}

// The density's hits are kept in tiles of TILE columns, as [level][column]. Level LEVELS takes the
// invalid frames. A group counts one tile over a span of frames.
#define CELLS ((LEVELS + 1) * TILE)
#define TILE_BINS (TILE * DENSITY_BINS)
#define TILES ((BINS + TILE_BINS - 1) / TILE_BINS)

#if ITEMS == 1

// A thread takes neighbouring groups in turn, and the transform has pushed their memory out of the
// near caches. So a group asks for what the next one will need. A wrong address does no harm.
static inline __attribute__((always_inline)) void fetch_ahead(global const void* start,
                                                              size_t offset, size_t count) {
#if defined __x86_64__ || defined __aarch64__
#pragma unroll 16
  for (size_t line = 0; line < count; line += 64) {
    __builtin_prefetch((const void*)((size_t)start + offset + line), 0, 2);
  }
#endif
}

// Atomic additions are slow on a CPU, so each span has tiles of its own, which the host adds up.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void count_levels(
    global const uchar* restrict levels, uint frames, uint span, global uint* restrict hits) {
  const size_t first_bin = get_group_id(0) % TILES * TILE_BINS;
  const size_t first = get_group_id(0) / TILES * span, end = min(first + span, (size_t)frames);
  const size_t bins = BINS % TILE_BINS == 0 ? TILE_BINS : min((size_t)TILE_BINS, BINS - first_bin);
  hits += get_group_id(0) * CELLS;
  // The next tile is fetched in small pieces, which arrive while this one is counted.
  const size_t tile_bytes = CELLS * sizeof(uint), piece = 2 * TILE * sizeof(uint);
  size_t fetched = 0;
  for (size_t frame = first; frame < end; ++frame) {
    global const uchar* own = levels + frame * PITCH + first_bin;
    for (size_t i = 0; i < DENSITY_BINS; ++i, fetched += piece) {
      if (fetched < tile_bytes) fetch_ahead(hits, tile_bytes + fetched, piece);
      fetch_ahead(own, TILE_BINS + i * TILE, TILE);
      // Taking the columns in turn, no addition has to wait for the one before it.
#pragma unroll
      for (size_t column = 0; column < TILE; ++column) {
        const size_t bin = column * DENSITY_BINS + i;
        if (bin < bins) ++hits[own[bin] * (size_t)TILE + column];
      }
    }
  }
}

#else

// Where neighbouring work-items count into one column, its levels are spread over the banks.
uint cell_of(uint level, uint column) {
  return level * TILE + (DENSITY_BINS > 2 ? (column + level) % TILE : column);
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void count_levels(
    global const uint* restrict levels, uint frames, uint span, global uint* hits) {
  local uint counts[CELLS];
  const uint item = get_local_id(0), tile = get_group_id(0) % TILES, words = TILE_BINS / 4;
  const uint first_bin = tile * TILE_BINS, first = get_group_id(0) / TILES * span;
  for (uint i = item; i < CELLS; i += ITEMS) counts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  levels += ((size_t)first * PITCH + first_bin) / 4;
  const uint tasks = min(span, frames - first) * words;
#pragma unroll 8
  for (uint task = item; task < tasks; task += ITEMS) {
    const uint word = ITEMS % words == 0 ? item % words : task % words;
    if (BINS % TILE_BINS != 0 && first_bin + word * 4 >= BINS) continue;
    const uint four = levels[task / words * (PITCH / 4) + word];
#pragma unroll
    for (uint i = 0; i < 4; ++i) {
      // Work-items that share a word take its bins in turn, and so use different banks.
      const uint part = (i + item / words) % 4, bin = word * 4 + part;
      if (BINS % 4 != 0 && first_bin + bin >= BINS) continue;
      atomic_inc(counts + cell_of(four >> 8 * part & 255, bin / DENSITY_BINS));
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint i = item; i < LEVELS * TILE; i += ITEMS) {
    const uint count = counts[cell_of(i / TILE, i % TILE)];
    if (count > 0) atomic_add(hits + tile * CELLS + i, count);
  }
}

#endif

// A mean waterfall holds sums until it is read.
float joined(float a, float b) { return PEAK ? (b > a ? b : a) : b == b ? a + b : a; }

// ROW_WIDTH bins of a row are joined by `slices` work-items, which take the row's runs in turn.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void add_rows(
    global const float* restrict powers, uint first_row, uint rows, uint runs_per_row, uint slices,
    global float* restrict waterfall) {
  const uint item = get_local_id(0), side = ITEMS / slices;
  const uint task = get_group_id(0) * side + item % side;
  const size_t first = task % ((BINS + ROW_WIDTH - 1) / ROW_WIDTH) * ROW_WIDTH;
  const size_t row = task / ((BINS + ROW_WIDTH - 1) / ROW_WIDTH);
  // Past the last bin, a row of powers is padded with zeros up to a whole ROW_WIDTH.
  float own[ROW_WIDTH] = {0};
  powers += (row * runs_per_row * PLANES + (PEAK ? PLANES / 2 : 0)) * PITCH + first;
#pragma unroll 8
  for (size_t run = item / side; run < (row < rows ? runs_per_row : 0); run += slices) {
#if ITEMS == 1
#pragma unroll
#endif
    for (uint i = 0; i < ROW_WIDTH; ++i) own[i] = joined(own[i], powers[run * PLANES * PITCH + i]);
  }
#if ITEMS > 1
  local float parts[ITEMS];
  parts[item] = own[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item >= side || row >= rows) return;
  for (uint part = item + side; part < ITEMS; part += side) own[0] = joined(own[0], parts[part]);
#endif

  waterfall += (first_row + row) * ROW_COLUMNS;
  const size_t end = min(first + ROW_WIDTH, (size_t)BINS);
#if ROW_BINS == 1
  for (size_t bin = first; bin < end; ++bin) {
    waterfall[bin] = joined(waterfall[bin], own[bin - first]);
  }
#else
  // Only peaks share a column. They are not negative, so their bits are in the same order.
  for (size_t bin = first; bin < end;) {
    const size_t column = bin / ROW_BINS, stop = min((column + 1) * ROW_BINS, end);
    uint peak = 0;
    for (; bin < stop; ++bin) peak = max(peak, as_uint(own[bin - first]));
    global uint* cell = (global uint*)waterfall + column;
#if ITEMS == 1
    // A column that no other work-item has a part of needs no atomic operation, which is slow here.
    if (column * ROW_BINS >= first && stop == (column + 1) * ROW_BINS) {
      *cell = max(*cell, peak);
      continue;
    }
#endif
    if (peak > *cell) atomic_max(cell, peak);
  }
#endif
}

kernel void halve_rows(global float* waterfall, uint rows) {
  if (get_global_id(0) >= ROW_COLUMNS) return;
  waterfall += get_global_id(0);
  for (size_t row = 0; row < rows; ++row) {
    const float a = 2 * row < rows ? waterfall[2 * row * ROW_COLUMNS] : 0;
    const float b = 2 * row + 1 < rows ? waterfall[(2 * row + 1) * ROW_COLUMNS] : 0;
    waterfall[row * ROW_COLUMNS] = joined(a, b);
  }
}
