// Loads and stores that tell the caches what will come. `plan::Caching` says what each is for.

#ifdef GRISM_PTX_TYPE
#define GRISM_LOADS(manner, hint)                                                        \
  GRISM_INLINE real_t grism_load_##manner##_real(global const real_t* from) {            \
    real_t x;                                                                            \
    asm volatile("ld.global." hint "." GRISM_PTX_TYPE " %0, [%1];"                       \
                 : GRISM_PTX_OUT(x) : "l"(from));                                        \
    return x;                                                                            \
  }                                                                                      \
  GRISM_INLINE real2_t grism_load_##manner(global const real2_t* from) {                 \
    real_t x, y;                                                                         \
    asm volatile("ld.global." hint ".v2." GRISM_PTX_TYPE " {%0, %1}, [%2];"              \
                 : GRISM_PTX_OUT(x), GRISM_PTX_OUT(y) : "l"(from));                      \
    return (real2_t)(x, y);                                                              \
  }
GRISM_LOADS(streamed, "cs.L2::128B")
GRISM_LOADS(coherent, "cg")
GRISM_LOADS(widened, "L2::256B")

GRISM_INLINE void grism_store_streamed_real(global real_t* to, real_t x) {
  asm volatile("st.global.cs." GRISM_PTX_TYPE " [%0], %1;" : : "l"(to), GRISM_PTX_IN(x));
}
GRISM_INLINE void grism_store_streamed(global real2_t* to, real2_t value) {
  asm volatile("st.global.cs.v2." GRISM_PTX_TYPE " [%0], {%1, %2};"
               : : "l"(to), GRISM_PTX_IN(value.x), GRISM_PTX_IN(value.y));
}
#else
#define grism_load_streamed(from) (*(from))
#define grism_load_streamed_real(from) (*(from))
#define grism_load_coherent(from) (*(from))
#define grism_load_coherent_real(from) (*(from))
#define grism_load_widened(from) (*(from))
#define grism_load_widened_real(from) (*(from))
#define grism_store_streamed(to, value) *(to) = value
#define grism_store_streamed_real(to, value) *(to) = value
#endif
