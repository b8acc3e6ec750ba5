// How the passes of one launch hand their data over.
//
// A counter holds the launch's stamp plus the groups that have finished one chunk of one pass. It
// starts as whatever was in the scratch, and the first group to look at it puts the stamp in.
// One work-item of a group does all this.

#ifdef GRISM_PTX_TYPE
GRISM_INLINE ulong grism_peek(global ulong* counter) {
  ulong seen;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(counter) : "memory");
  return seen;
}
GRISM_INLINE ulong grism_acquire(global ulong* counter) {
  ulong seen;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(counter) : "memory");
  return seen;
}
GRISM_INLINE void grism_replace(global ulong* counter, ulong seen, ulong value) {
  asm volatile("atom.relaxed.gpu.global.cas.b64 %0, [%1], %0, %2;"
               : "+l"(seen)
               : "l"(counter), "l"(value)
               : "memory");
}
GRISM_INLINE void grism_release(global ulong* counter) {
  asm volatile("red.release.gpu.global.add.u64 [%0], 1;" : : "l"(counter) : "memory");
}
// For a group whose loads have returned, and whose stores nobody waits for.
GRISM_INLINE void grism_count(global ulong* counter) {
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], 1;" : : "l"(counter) : "memory");
}
#define grism_give_up() asm volatile("trap;")
#else
// Enough for a simulator, where the tests run chains.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define grism_peek(counter) atom_add(counter, 0)
#define grism_acquire grism_peek
#define grism_replace atom_cmpxchg
#define grism_release atom_inc
#define grism_count atom_inc
#define grism_give_up()
#endif

// These two take what an earlier look has `seen`, so that a group need not stop for that.
GRISM_INLINE void grism_await(global ulong* counter, ulong seen, ulong done, bool empties_cache) {
  // So many tries take a minute or so. A failed launch is better than a hung device.
  for (uint tries = 0; seen != done; ++tries) {
    if (tries == 1U << 27) grism_give_up();
    seen = empties_cache ? grism_acquire(counter) : grism_peek(counter);
  }
}

GRISM_INLINE void grism_stamp(global ulong* counter, ulong seen, ulong stamp) {
  if (seen >> 16 != stamp >> 16) grism_replace(counter, seen, stamp);
}
