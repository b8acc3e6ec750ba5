// How filters reach an image's samples. `at` counts through [channel][plane][row][column], while
// in memory a pixel's channels lie together. FilterJob::definitions() supplies the macros.

uint image_place(uint at) {
  return CHANNELS == 1 ? at : at % PIXELS * CHANNELS + at / PIXELS;
}

REAL image_read(global const void* pixels, uint at) {
  return ((global const SOURCE_TYPE*)pixels)[image_place(at)];
}

void image_write(global void* pixels, uint at, REAL value, global uint* clipped) {
#ifdef RESULT_LEAST
  value = rint(value);
  if (value < RESULT_LEAST || value > RESULT_MOST) atomic_inc(clipped);
#endif
  ((global RESULT_TYPE*)pixels)[image_place(at)] = TO_RESULT(value);
}

enum { edge_zero, edge_reflect, edge_nearest, edge_wrap };

// The place within 0 to `length` that stands for `x`, or -1 for a zero.
int image_inside(int x, int length, int edge) {
  if (x >= 0 && x < length) return x;
  if (edge == edge_zero) return -1;
  if (edge == edge_nearest) return x < 0 ? 0 : length - 1;
  if (edge == edge_wrap) return (x % length + length) % length;
  x = (x < 0 ? -1 - x : x) % (2 * length);
  return x < length ? x : 2 * length - 1 - x;
}

// Along one axis of the padded array, the image comes first. Half of the margin continues its
// end, and the other half, which wraps around, its start.
int image_continued(int x, int length, int padded, int edge) {
  if (padded == length) return x;
  return image_inside(x < (length + padded + 1) / 2 ? x : x - padded, length, edge);
}

// The `at` of the sample that an element of the padded array stands for, or -1 for none. With its
// column given, the divisions are the same for a whole row, and the compiler does them once.
int image_behind(uint element, uint column, int edge) {
  if (PADDED_PLANES == PLANES && PADDED_ROWS == ROWS && PADDED_COLUMNS == COLUMNS) return element;
  const uint line = (element - column) / PADDED_COLUMNS, sheet = line / PADDED_ROWS;
  const int x = image_continued(column, COLUMNS, PADDED_COLUMNS, edge);
  const int y = image_continued(line % PADDED_ROWS, ROWS, PADDED_ROWS, edge);
  const int z = image_continued(sheet % PADDED_PLANES, PLANES, PADDED_PLANES, edge);
  return (x | y | z) < 0 ? -1 : ((sheet / PADDED_PLANES * PLANES + z) * ROWS + y) * COLUMNS + x;
}
