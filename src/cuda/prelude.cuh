// OpenCL C's types and built-in functions, for NVRTC. What is missing here fails to compile, and
// so can never mean something else: vectors have no comparisons, for one.

extern __shared__ __align__(16) char grism_shared[];

#define GRISM_GROUP_OF(items) __launch_bounds__(items)
#define GRISM_LONE_GROUP_OF(items) __launch_bounds__(items, 1)
#define GRISM_TILE(slots) slot_t* const tile = (slot_t*)grism_shared
// A stage's local memory comes as its place in the block's shared memory.
#define GRISM_FIND_LOCAL(parameter) parameter = (uint4*)(grism_shared + (size_t)parameter)

// Every kernel begins with this wait for the one before it; see `runtime::Launch::starts_early`.
#if __CUDA_ARCH__ >= 900
#define GRISM_AWAIT_STREAM asm volatile("griddepcontrol.wait;" : : : "memory");
#define GRISM_RESTRICT
#else
#define GRISM_AWAIT_STREAM
#define GRISM_RESTRICT __restrict__
#endif

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define INFINITY __int_as_float(0x7F800000)
#define NAN __int_as_float(0x7FFFFFFF)
#define FLT_MAX 0x1.fffffep127f
#define MAXFLOAT FLT_MAX
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_E 2.71828182845904523536
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI_F ((float)M_PI)
#define M_PI_2_F ((float)M_PI_2)
#define M_E_F ((float)M_E)
#define M_SQRT2_F ((float)M_SQRT2)
#define M_SQRT1_2_F ((float)M_SQRT1_2)
#define M_LN2_F ((float)M_LN2)
#define M_LN10_F ((float)M_LN10)

namespace opencl_c {

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define GRISM_CALL static __forceinline__

GRISM_CALL size_t get_local_id(uint axis) { return axis == 0 ? threadIdx.x : 0; }
GRISM_CALL size_t get_local_size(uint axis) { return axis == 0 ? blockDim.x : 1; }
GRISM_CALL size_t get_group_id(uint axis) { return axis == 0 ? blockIdx.x : 0; }
GRISM_CALL size_t get_num_groups(uint axis) { return axis == 0 ? gridDim.x : 1; }
GRISM_CALL size_t get_global_id(uint axis) {
  return get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}
GRISM_CALL void barrier(int) { __syncthreads(); }

// Vectors. A number converts to a vector of it, so one operator serves for mixed operands too.

template <class T, int N>
struct grism_vector;

#define GRISM_OPERATOR(sign)                                                     \
  friend __forceinline__ grism_vector operator sign(grism_vector a, grism_vector b) { \
    return grism_vector(a.lo() sign b.lo(), a.hi() sign b.hi());                 \
  }                                                                              \
  __forceinline__ grism_vector& operator sign##=(grism_vector b) & { return *this = *this sign b; }
#define GRISM_OPERATORS                                                                     \
  GRISM_OPERATOR(+) GRISM_OPERATOR(-) GRISM_OPERATOR(*) GRISM_OPERATOR(/) GRISM_OPERATOR(&) \
  GRISM_OPERATOR(|) GRISM_OPERATOR(^) GRISM_OPERATOR(%)                                     \
  __forceinline__ grism_vector operator-() const { return grism_vector(-lo(), -hi()); }     \
  __forceinline__ grism_vector operator+() const { return *this; }                          \
  typedef T element;                                                                        \
  grism_vector() = default;

// Parts are constant copies, so that assigning to one fails.
template <class T>
struct alignas(2 * sizeof(T)) grism_vector<T, 2> {
  T x, y;
  constexpr grism_vector(T all) : x(all), y(all) {}
  constexpr grism_vector(T x, T y) : x(x), y(y) {}
  GRISM_OPERATORS
  T lo() const { return x; }
  T hi() const { return y; }
  T even() const { return x; }
  T odd() const { return y; }
  const grism_vector xy() const { return *this; }
  const grism_vector yx() const { return grism_vector(y, x); }
  const grism_vector xx() const { return x; }
  const grism_vector yy() const { return y; }
};

template <class T>
struct alignas(4 * sizeof(T)) grism_vector<T, 4> {
  typedef grism_vector<T, 2> pair;
  T x, y, z, w;
  constexpr grism_vector(T all) : x(all), y(all), z(all), w(all) {}
  constexpr grism_vector(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}
  constexpr grism_vector(pair a, pair b) : x(a.x), y(a.y), z(b.x), w(b.y) {}
  GRISM_OPERATORS
  const pair lo() const { return pair(x, y); }
  const pair hi() const { return pair(z, w); }
  const pair even() const { return pair(x, z); }
  const pair odd() const { return pair(y, w); }
  const pair xy() const { return lo(); }
  const pair zw() const { return hi(); }
};

#define GRISM_VECTORS(T)          \
  typedef grism_vector<T, 2> T##2; \
  typedef grism_vector<T, 4> T##4;
GRISM_VECTORS(char) GRISM_VECTORS(uchar) GRISM_VECTORS(short) GRISM_VECTORS(ushort)
GRISM_VECTORS(int) GRISM_VECTORS(uint) GRISM_VECTORS(long) GRISM_VECTORS(ulong)
GRISM_VECTORS(float) GRISM_VECTORS(double)

// What the translation makes of (T)(a, b).
template <class T, class... Parts>
__forceinline__ constexpr T grism_make(Parts... parts) {
  return T(parts...);
}

// Mathematics. On vectors, a function is the same function on each half.

#define GRISM_VECTOR grism_vector<T, N>
#define GRISM_SAME typename grism_same<GRISM_VECTOR>::type
#define GRISM_ON_VECTORS template <class T, int N> GRISM_CALL
template <class T>
struct grism_same {
  typedef T type;
};
#define GRISM_LIFT_1(name)                               \
  GRISM_ON_VECTORS GRISM_VECTOR name(GRISM_VECTOR a) {   \
    return GRISM_VECTOR(name(a.lo()), name(a.hi()));     \
  }
#define GRISM_LIFT_2(name)                                           \
  GRISM_ON_VECTORS GRISM_VECTOR name(GRISM_VECTOR a, GRISM_SAME b) { \
    return GRISM_VECTOR(name(a.lo(), b.lo()), name(a.hi(), b.hi())); \
  }
#define GRISM_LIFT_3(name)                                                           \
  GRISM_ON_VECTORS GRISM_VECTOR name(GRISM_VECTOR a, GRISM_SAME b, GRISM_SAME c) {   \
    return GRISM_VECTOR(name(a.lo(), b.lo(), c.lo()), name(a.hi(), b.hi(), c.hi())); \
  }
#define GRISM_AS_1(name, cuda)                                \
  GRISM_CALL float name(float a) { return ::cuda##f(a); }     \
  GRISM_CALL double name(double a) { return ::cuda(a); }      \
  GRISM_LIFT_1(name)
#define GRISM_AS_2(name, cuda)                                           \
  GRISM_CALL float name(float a, float b) { return ::cuda##f(a, b); }    \
  GRISM_CALL double name(double a, double b) { return ::cuda(a, b); }    \
  GRISM_LIFT_2(name)
#define GRISM_1(name) GRISM_AS_1(name, name)
#define GRISM_2(name) GRISM_AS_2(name, name)
#define GRISM_NATIVE(name, expression)                           \
  GRISM_CALL float native_##name(float a) { return expression; } \
  GRISM_LIFT_1(native_##name)

GRISM_1(sqrt) GRISM_1(rsqrt) GRISM_1(cbrt) GRISM_1(fabs) GRISM_1(floor) GRISM_1(ceil)
GRISM_1(rint) GRISM_1(round) GRISM_1(trunc) GRISM_1(exp) GRISM_1(exp2) GRISM_1(exp10)
GRISM_1(expm1) GRISM_1(log) GRISM_1(log2) GRISM_1(log10) GRISM_1(log1p) GRISM_1(sin) GRISM_1(cos)
GRISM_1(tan) GRISM_1(sinpi) GRISM_1(cospi) GRISM_1(asin) GRISM_1(acos) GRISM_1(atan) GRISM_1(sinh)
GRISM_1(cosh) GRISM_1(tanh) GRISM_1(erf) GRISM_1(erfc)
GRISM_2(fmin) GRISM_2(fmax) GRISM_2(fmod) GRISM_2(hypot) GRISM_2(atan2) GRISM_2(pow)
GRISM_2(copysign) GRISM_AS_2(powr, pow) GRISM_AS_2(min, fmin) GRISM_AS_2(max, fmax)

GRISM_NATIVE(sin, __sinf(a)) GRISM_NATIVE(cos, __cosf(a)) GRISM_NATIVE(exp, __expf(a))
GRISM_NATIVE(exp2, exp2f(a)) GRISM_NATIVE(log, __logf(a)) GRISM_NATIVE(log2, __log2f(a))
GRISM_NATIVE(log10, __log10f(a)) GRISM_NATIVE(sqrt, sqrtf(a)) GRISM_NATIVE(rsqrt, rsqrtf(a))
GRISM_NATIVE(recip, 1 / a)

#define GRISM_FOR_INTEGERS(T)                                   \
  GRISM_CALL T min(T a, T b) { return b < a ? b : a; }          \
  GRISM_CALL T max(T a, T b) { return b > a ? b : a; }          \
  GRISM_CALL T clamp(T a, T low, T high) { return min(max(a, low), high); }
GRISM_FOR_INTEGERS(int) GRISM_FOR_INTEGERS(uint) GRISM_FOR_INTEGERS(long) GRISM_FOR_INTEGERS(ulong)
GRISM_CALL uint abs(int a) { return a < 0 ? 0U - a : a; }
GRISM_CALL ulong abs(long a) { return a < 0 ? 0UL - a : a; }

#define GRISM_FOR_REALS(T, f)                                                            \
  GRISM_CALL T clamp(T a, T low, T high) { return fmin(fmax(a, low), high); }            \
  GRISM_CALL T fma(T a, T b, T c) { return ::fma##f(a, b, c); }                          \
  GRISM_CALL T mad(T a, T b, T c) { return a * b + c; }                                  \
  GRISM_CALL T mix(T a, T b, T share) { return a + (b - a) * share; }                    \
  GRISM_CALL T step(T edge, T a) { return a < edge ? 0 : 1; }                            \
  GRISM_CALL T smoothstep(T low, T high, T a) {                                          \
    const T t = clamp((a - low) / (high - low), T(0), T(1));                             \
    return t * t * (3 - 2 * t);                                                          \
  }                                                                                      \
  GRISM_CALL T sign(T a) { return a > 0 ? 1 : a < 0 ? -1 : a == a ? a : 0; }             \
  GRISM_CALL T ldexp(T a, int exponent) { return ::ldexp##f(a, exponent); }              \
  GRISM_CALL T pown(T a, int exponent) { return pow(a, T(exponent)); }                   \
  GRISM_CALL T sincos(T a, T* cosine) {                                                  \
    T sine;                                                                              \
    ::sincos##f(a, &sine, cosine);                                                       \
    return sine;                                                                         \
  }                                                                                      \
  GRISM_CALL int isnan(T a) { return a != a; }                                           \
  GRISM_CALL int isinf(T a) { return fabs(a) == INFINITY; }                              \
  GRISM_CALL int isfinite(T a) { return fabs(a) < INFINITY; }                            \
  GRISM_CALL T dot(T a, T b) { return a * b; }                                           \
  GRISM_CALL T length(T a) { return fabs(a); }
GRISM_FOR_REALS(float, f)
GRISM_FOR_REALS(double, )
GRISM_LIFT_1(sign) GRISM_LIFT_3(clamp) GRISM_LIFT_3(fma) GRISM_LIFT_3(mad) GRISM_LIFT_3(mix)

GRISM_ON_VECTORS T dot(GRISM_VECTOR a, GRISM_VECTOR b) { return dot(a.lo(), b.lo()) + dot(a.hi(), b.hi()); }
GRISM_ON_VECTORS T length(GRISM_VECTOR a) { return hypot(length(a.lo()), length(a.hi())); }
GRISM_ON_VECTORS T fast_length(GRISM_VECTOR a) { return sqrt(dot(a, a)); }
GRISM_ON_VECTORS T distance(GRISM_VECTOR a, GRISM_VECTOR b) { return length(a - b); }
GRISM_ON_VECTORS GRISM_VECTOR normalize(GRISM_VECTOR a) {
  const T size = length(a);
  return size == 0 ? a : a / size;
}

// Conversions

template <class To, class From>
GRISM_CALL To grism_as(From from) {
  static_assert(sizeof(To) == sizeof(From), "as_TYPE needs a value of the same size");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class To, class From>
GRISM_CALL To grism_saturate(From a) {
  static_assert(sizeof(To) <= 4 && To(0.5) == 0, "on CUDA, _sat is for integers of up to 32 bits");
  const bool is_signed = To(-1) < 0;
  const double most = (1UL << (8 * sizeof(To) - is_signed)) - 1, least = is_signed ? -most - 1 : 0;
  const bool may_be_negative = From(-1) < 0;
  if (sizeof(To) < 4 && sizeof(From) == 4 && From(0.5) != 0) {
    return a != a ? 0 : To(clamp(float(a), float(least), float(most)));
  }
  return a != a ? 0 : may_be_negative && a < least ? To(least) : a > most ? To(most) : To(a);
}

// Only a conversion from a real to an integer may name its rounding.
#define GRISM_CONVERT(manner, rounds, expression)                                                  \
  template <class To, class From>                                                                  \
  GRISM_CALL To grism_convert##manner(From a) {                                                    \
    static_assert(!rounds || (To(0.5) == 0 && From(0.5) != 0), "on CUDA, only reals are rounded"); \
    return expression;                                                                             \
  }                                                                                                \
  template <class To, class T, int N>                                                              \
  GRISM_CALL To grism_convert##manner(GRISM_VECTOR a) {                                            \
    typedef typename To::element E;                                                                \
    if constexpr (N == 2) {                                                                        \
      return To(grism_convert##manner<E>(a.x), grism_convert##manner<E>(a.y));                     \
    } else {                                                                                       \
      return To(grism_convert##manner<grism_vector<E, 2>>(a.lo()),                                 \
                grism_convert##manner<grism_vector<E, 2>>(a.hi()));                                \
    }                                                                                              \
  }
#define GRISM_CONVERT_ROUNDED(manner, function)  \
  GRISM_CONVERT(manner, true, To(function(a)))   \
  GRISM_CONVERT(_sat##manner, true, grism_saturate<To>(function(a)))
GRISM_CONVERT(, false, To(a))
GRISM_CONVERT(_sat, false, grism_saturate<To>(a))
GRISM_CONVERT_ROUNDED(_rte, rint) GRISM_CONVERT_ROUNDED(_rtz, trunc)
GRISM_CONVERT_ROUNDED(_rtn, floor) GRISM_CONVERT_ROUNDED(_rtp, ceil)

// Memory

struct half {
  ushort bits;
};
GRISM_CALL float vload_half(size_t at, const half* from) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(from[at].bits));
  return value;
}
GRISM_CALL void vstore_half(float value, size_t at, half* to) {
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(to[at].bits) : "f"(value));
}
GRISM_CALL void vstore_half(double value, size_t at, half* to) {
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(to[at].bits) : "d"(value));
}
GRISM_CALL float2 vload_half2(size_t at, const half* from) {
  return float2(vload_half(2 * at, from), vload_half(2 * at + 1, from));
}
template <class T>
GRISM_CALL void vstore_half2(grism_vector<T, 2> value, size_t at, half* to) {
  vstore_half(value.x, 2 * at, to);
  vstore_half(value.y, 2 * at + 1, to);
}
template <class T>
GRISM_CALL grism_vector<T, 2> vload2(size_t at, const T* from) {
  return grism_vector<T, 2>(from[2 * at], from[2 * at + 1]);
}
template <class T>
GRISM_CALL void vstore2(grism_vector<T, 2> value, size_t at, T* to) {
  to[2 * at] = value.x;
  to[2 * at + 1] = value.y;
}

#define GRISM_ATOMIC(T, name, cuda) \
  GRISM_CALL T atomic_##name(volatile T* at, T value) { return cuda((T*)at, value); }
#define GRISM_ATOMICS(T)                                                                        \
  GRISM_ATOMIC(T, add, atomicAdd) GRISM_ATOMIC(T, sub, atomicSub) GRISM_ATOMIC(T, min, atomicMin) \
  GRISM_ATOMIC(T, max, atomicMax) GRISM_ATOMIC(T, and, atomicAnd) GRISM_ATOMIC(T, or, atomicOr) \
  GRISM_ATOMIC(T, xor, atomicXor) GRISM_ATOMIC(T, xchg, atomicExch)                             \
  GRISM_CALL T atomic_inc(volatile T* at) { return atomic_add(at, T(1)); }                      \
  GRISM_CALL T atomic_dec(volatile T* at) { return atomic_sub(at, T(1)); }                      \
  GRISM_CALL T atomic_cmpxchg(volatile T* at, T old, T value) { return atomicCAS((T*)at, old, value); }
GRISM_ATOMICS(int)
GRISM_ATOMICS(uint)

}  // namespace opencl_c
