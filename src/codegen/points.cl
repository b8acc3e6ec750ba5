// Complex arithmetic for generated kernels. With GRISM_LANES, a point is a vector of lines.

#define GRISM_INLINE static inline __attribute__((always_inline))
// CUDA's prelude has its own forms of these.
#ifndef GRISM_TILE
#define GRISM_GROUP_OF(items) __attribute__((reqd_work_group_size(items, 1, 1)))
#define GRISM_LONE_GROUP_OF(items) GRISM_GROUP_OF(items)
#define GRISM_RESTRICT restrict
#define GRISM_TILE(slots) local slot_t tile[slots]
#define GRISM_FIND_LOCAL(parameter)
#endif

// Stages may call these six.
GRISM_INLINE real2_t grism_times(real2_t a, real2_t b) {
  return (real2_t)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
GRISM_INLINE real2_t grism_times_conjugate(real2_t a, real2_t b) {
  return (real2_t)(a.x * b.x + a.y * b.y, a.y * b.x - a.x * b.y);
}
GRISM_INLINE real2_t grism_conjugate(real2_t a) { return (real2_t)(a.x, -a.y); }
GRISM_INLINE real_t grism_power(real2_t a) { return a.x * a.x + a.y * a.y; }
GRISM_INLINE real2_t grism_divide(real2_t a, real2_t b) {
  // Scaled first, so that the square of b neither overflows nor vanishes.
  const real_t size = fmax(fabs(b.x), fabs(b.y));
  return grism_times_conjugate(a / size, b / size) / grism_power(b / size);
}
GRISM_INLINE real2_t grism_phasor(real_t radians) { return (real2_t)(cos(radians), sin(radians)); }

#ifdef GRISM_LANES
typedef struct {
  lane_t x, y;
} point_t;
typedef lane_t slot_t;

// Into the second level of cache. OpenCL's own prefetch does nothing on PoCL.
#if defined __x86_64__ || defined __aarch64__
#define GRISM_PREFETCH(address) __builtin_prefetch((const void*)(address), 0, 2)
#else
#define GRISM_PREFETCH(address)
#endif

GRISM_INLINE point_t grism_point(lane_t x, lane_t y) {
  const point_t point = {x, y};
  return point;
}
GRISM_INLINE point_t grism_times_lanes(point_t a, lane_t x, lane_t y) {
  return grism_point(a.x * x - a.y * y, a.x * y + a.y * x);
}
GRISM_INLINE point_t grism_twiddle(point_t a, real2_t b) {
  return grism_times_lanes(a, (lane_t)(b.x), (lane_t)(b.y));
}
GRISM_INLINE point_t grism_untwiddle(point_t a, real2_t b) {
  return grism_point(a.x * b.x + a.y * b.y, a.y * b.x - a.x * b.y);
}
GRISM_INLINE point_t grism_plus(point_t a, point_t b) { return grism_point(a.x + b.x, a.y + b.y); }

GRISM_INLINE point_t grism_get(local slot_t* tile, size_t at) {
  return grism_point(tile[2 * at], tile[2 * at + 1]);
}
GRISM_INLINE void grism_set(local slot_t* tile, size_t at, point_t point) {
  tile[2 * at] = point.x;
  tile[2 * at + 1] = point.y;
}
// From a table whose rows hold a vector of x and then one of y.
GRISM_INLINE point_t grism_row(global const real2_t* table, size_t row) {
  global const lane_t* vectors = (global const lane_t*)table + 2 * row;
  return grism_point(vectors[0], vectors[1]);
}

// Two vectors of x, y, x, y, ... become one of each.
GRISM_INLINE void grism_unzip(lane_t* v) {
  const lane_t a = v[0], b = v[1];
  v[0] = (lane_t)(a.even, b.even);
  v[1] = (lane_t)(a.odd, b.odd);
}
GRISM_INLINE void grism_zip(lane_t* v) {
  lane_t a, b;
  a.even = v[0].lo;
  a.odd = v[1].lo;
  b.even = v[0].hi;
  b.odd = v[1].hi;
  v[0] = a;
  v[1] = b;
}
// Of a square. Each round turns the bits of a number's row and column by one place.
GRISM_INLINE void grism_transpose(lane_t* v) {
#pragma unroll
  for (int round = 1; round < GRISM_LANES; round *= 2) {
    lane_t pairs[GRISM_LANES];
#pragma unroll
    for (int i = 0; i < GRISM_LANES; ++i) pairs[i] = v[i];
#pragma unroll
    for (int i = 0; i < GRISM_LANES / 2; ++i) {
      grism_unzip(pairs + 2 * i);
      v[i] = pairs[2 * i];
      v[i + GRISM_LANES / 2] = pairs[2 * i + 1];
    }
  }
}
#else
typedef real2_t point_t;
typedef real2_t slot_t;

#define grism_twiddle grism_times
#define grism_untwiddle grism_times_conjugate
#define grism_plus(a, b) ((a) + (b))
#define grism_get(tile, at) tile[at]
#define grism_set(tile, at, point) tile[at] = point
#endif
