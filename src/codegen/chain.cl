// How the passes of one launch hand their data over.
//
// A counter holds the launch's stamp plus the groups that have finished one chunk of one pass. It
// starts as whatever was in the scratch, and the first group to finish puts the stamp in.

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
               : "+l"(seen) : "l"(counter), "l"(value) : "memory");
}
GRISM_INLINE void grism_release(global ulong* counter) {
  asm volatile("red.release.gpu.global.add.u64 [%0], 1;" : : "l"(counter) : "memory");
}
#define grism_give_up() asm volatile("trap;")
#else
// Enough for a simulator, where the tests run chains.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define grism_peek(counter) atom_add(counter, 0)
#define grism_acquire grism_peek
#define grism_replace atom_cmpxchg
#define grism_release atom_inc
#define grism_give_up()
#endif

GRISM_INLINE void grism_await(global ulong* counter, ulong done) {
  if (get_local_id(0) == 0) {
    // So many tries take a minute or so. A failed launch is better than a hung device.
    for (uint tries = 0; grism_acquire(counter) != done; ++tries) {
      if (tries == 1U << 27) grism_give_up();
    }
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
}

GRISM_INLINE void grism_report(global ulong* counter, ulong stamp) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  const ulong seen = grism_peek(counter);
  if (seen >> 16 != stamp >> 16) grism_replace(counter, seen, stamp);
  grism_release(counter);
}
