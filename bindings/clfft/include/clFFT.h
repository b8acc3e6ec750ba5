/* The interface of clFFT 2.12.2, as Grism implements it. See docs/clfft.md. */
#ifndef CLFFT_H
#define CLFFT_H

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include "clFFT.version.h"

#define CLFFTAPI

/* In `debugFlags`: writes each plan's kernels into the current folder. */
#define CLFFT_DUMP_PROGRAMS 0x1

#ifdef __cplusplus
extern "C" {
#endif

typedef enum clfftStatus_ {
  CLFFT_SUCCESS = CL_SUCCESS,
  CLFFT_DEVICE_NOT_FOUND = CL_DEVICE_NOT_FOUND,
  CLFFT_DEVICE_NOT_AVAILABLE = CL_DEVICE_NOT_AVAILABLE,
  CLFFT_COMPILER_NOT_AVAILABLE = CL_COMPILER_NOT_AVAILABLE,
  CLFFT_MEM_OBJECT_ALLOCATION_FAILURE = CL_MEM_OBJECT_ALLOCATION_FAILURE,
  CLFFT_OUT_OF_RESOURCES = CL_OUT_OF_RESOURCES,
  CLFFT_OUT_OF_HOST_MEMORY = CL_OUT_OF_HOST_MEMORY,
  CLFFT_PROFILING_INFO_NOT_AVAILABLE = CL_PROFILING_INFO_NOT_AVAILABLE,
  CLFFT_MEM_COPY_OVERLAP = CL_MEM_COPY_OVERLAP,
  CLFFT_IMAGE_FORMAT_MISMATCH = CL_IMAGE_FORMAT_MISMATCH,
  CLFFT_IMAGE_FORMAT_NOT_SUPPORTED = CL_IMAGE_FORMAT_NOT_SUPPORTED,
  CLFFT_BUILD_PROGRAM_FAILURE = CL_BUILD_PROGRAM_FAILURE,
  CLFFT_MAP_FAILURE = CL_MAP_FAILURE,
  CLFFT_INVALID_VALUE = CL_INVALID_VALUE,
  CLFFT_INVALID_DEVICE_TYPE = CL_INVALID_DEVICE_TYPE,
  CLFFT_INVALID_PLATFORM = CL_INVALID_PLATFORM,
  CLFFT_INVALID_DEVICE = CL_INVALID_DEVICE,
  CLFFT_INVALID_CONTEXT = CL_INVALID_CONTEXT,
  CLFFT_INVALID_QUEUE_PROPERTIES = CL_INVALID_QUEUE_PROPERTIES,
  CLFFT_INVALID_COMMAND_QUEUE = CL_INVALID_COMMAND_QUEUE,
  CLFFT_INVALID_HOST_PTR = CL_INVALID_HOST_PTR,
  CLFFT_INVALID_MEM_OBJECT = CL_INVALID_MEM_OBJECT,
  CLFFT_INVALID_IMAGE_FORMAT_DESCRIPTOR = CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
  CLFFT_INVALID_IMAGE_SIZE = CL_INVALID_IMAGE_SIZE,
  CLFFT_INVALID_SAMPLER = CL_INVALID_SAMPLER,
  CLFFT_INVALID_BINARY = CL_INVALID_BINARY,
  CLFFT_INVALID_BUILD_OPTIONS = CL_INVALID_BUILD_OPTIONS,
  CLFFT_INVALID_PROGRAM = CL_INVALID_PROGRAM,
  CLFFT_INVALID_PROGRAM_EXECUTABLE = CL_INVALID_PROGRAM_EXECUTABLE,
  CLFFT_INVALID_KERNEL_NAME = CL_INVALID_KERNEL_NAME,
  CLFFT_INVALID_KERNEL_DEFINITION = CL_INVALID_KERNEL_DEFINITION,
  CLFFT_INVALID_KERNEL = CL_INVALID_KERNEL,
  CLFFT_INVALID_ARG_INDEX = CL_INVALID_ARG_INDEX,
  CLFFT_INVALID_ARG_VALUE = CL_INVALID_ARG_VALUE,
  CLFFT_INVALID_ARG_SIZE = CL_INVALID_ARG_SIZE,
  CLFFT_INVALID_KERNEL_ARGS = CL_INVALID_KERNEL_ARGS,
  CLFFT_INVALID_WORK_DIMENSION = CL_INVALID_WORK_DIMENSION,
  CLFFT_INVALID_WORK_GROUP_SIZE = CL_INVALID_WORK_GROUP_SIZE,
  CLFFT_INVALID_WORK_ITEM_SIZE = CL_INVALID_WORK_ITEM_SIZE,
  CLFFT_INVALID_GLOBAL_OFFSET = CL_INVALID_GLOBAL_OFFSET,
  CLFFT_INVALID_EVENT_WAIT_LIST = CL_INVALID_EVENT_WAIT_LIST,
  CLFFT_INVALID_EVENT = CL_INVALID_EVENT,
  CLFFT_INVALID_OPERATION = CL_INVALID_OPERATION,
  CLFFT_INVALID_GL_OBJECT = CL_INVALID_GL_OBJECT,
  CLFFT_INVALID_BUFFER_SIZE = CL_INVALID_BUFFER_SIZE,
  CLFFT_INVALID_MIP_LEVEL = CL_INVALID_MIP_LEVEL,
  CLFFT_INVALID_GLOBAL_WORK_SIZE = CL_INVALID_GLOBAL_WORK_SIZE,
  CLFFT_BUGCHECK = 4096,
  CLFFT_NOTIMPLEMENTED,
  CLFFT_TRANSPOSED_NOTIMPLEMENTED,
  CLFFT_FILE_NOT_FOUND,
  CLFFT_FILE_CREATE_FAILURE,
  CLFFT_VERSION_MISMATCH,
  CLFFT_INVALID_PLAN,
  CLFFT_DEVICE_NO_DOUBLE,
  CLFFT_DEVICE_MISMATCH,
  CLFFT_ENDSTATUS
} clfftStatus;

typedef enum clfftDim_ { CLFFT_1D = 1, CLFFT_2D, CLFFT_3D, ENDDIMENSION } clfftDim;

typedef enum clfftLayout_ {
  CLFFT_COMPLEX_INTERLEAVED = 1,
  CLFFT_COMPLEX_PLANAR,
  CLFFT_HERMITIAN_INTERLEAVED,
  CLFFT_HERMITIAN_PLANAR,
  CLFFT_REAL,
  ENDLAYOUT
} clfftLayout;

typedef enum clfftPrecision_ {
  CLFFT_SINGLE = 1,
  CLFFT_DOUBLE,
  CLFFT_SINGLE_FAST,
  CLFFT_DOUBLE_FAST,
  ENDPRECISION
} clfftPrecision;

typedef enum clfftDirection_ {
  CLFFT_FORWARD = -1,
  CLFFT_BACKWARD = 1,
  CLFFT_MINUS = -1,
  CLFFT_PLUS = 1,
  ENDDIRECTION
} clfftDirection;

typedef enum clfftResultLocation_ {
  CLFFT_INPLACE = 1,
  CLFFT_OUTOFPLACE,
  ENDPLACE
} clfftResultLocation;

typedef enum clfftResultTransposed_ {
  CLFFT_NOTRANSPOSE = 1,
  CLFFT_TRANSPOSED,
  ENDTRANSPOSED
} clfftResultTransposed;

typedef enum clfftCallbackType_ { PRECALLBACK, POSTCALLBACK } clfftCallbackType;

typedef struct clfftSetupData_ {
  cl_uint major, minor, patch;
  cl_ulong debugFlags;
} clfftSetupData;

/* 0 is never a plan. */
typedef size_t clfftPlanHandle;

clfftStatus clfftInitSetupData(clfftSetupData* data);
/* Optional. `data` may be NULL. */
clfftStatus clfftSetup(const clfftSetupData* data);
/* Destroys every plan. */
clfftStatus clfftTeardown(void);
clfftStatus clfftGetVersion(cl_uint* major, cl_uint* minor, cl_uint* patch);

/* Single precision, interleaved, packed with axis 0 fastest, in place, backward scale 1/N. */
clfftStatus clfftCreateDefaultPlan(clfftPlanHandle* plan, cl_context context, clfftDim dim,
                                   const size_t* lengths);
/* The copy is not baked and has no callbacks. */
clfftStatus clfftCopyPlan(clfftPlanHandle* copy, cl_context context, clfftPlanHandle plan);
clfftStatus clfftDestroyPlan(clfftPlanHandle* plan);

/* A setter changes only what it names: no stride, distance or scale follows from a length. */
clfftStatus clfftGetPlanContext(clfftPlanHandle plan, cl_context* context);
clfftStatus clfftGetPlanPrecision(clfftPlanHandle plan, clfftPrecision* precision);
clfftStatus clfftSetPlanPrecision(clfftPlanHandle plan, clfftPrecision precision);
clfftStatus clfftGetPlanScale(clfftPlanHandle plan, clfftDirection direction, cl_float* scale);
clfftStatus clfftSetPlanScale(clfftPlanHandle plan, clfftDirection direction, cl_float scale);
clfftStatus clfftGetPlanBatchSize(clfftPlanHandle plan, size_t* batch);
clfftStatus clfftSetPlanBatchSize(clfftPlanHandle plan, size_t batch);
clfftStatus clfftGetPlanDim(clfftPlanHandle plan, clfftDim* dim, cl_uint* axes);
clfftStatus clfftSetPlanDim(clfftPlanHandle plan, clfftDim dim);
clfftStatus clfftGetPlanLength(clfftPlanHandle plan, clfftDim dim, size_t* lengths);
clfftStatus clfftSetPlanLength(clfftPlanHandle plan, clfftDim dim, const size_t* lengths);
clfftStatus clfftGetPlanInStride(clfftPlanHandle plan, clfftDim dim, size_t* strides);
clfftStatus clfftSetPlanInStride(clfftPlanHandle plan, clfftDim dim, size_t* strides);
clfftStatus clfftGetPlanOutStride(clfftPlanHandle plan, clfftDim dim, size_t* strides);
clfftStatus clfftSetPlanOutStride(clfftPlanHandle plan, clfftDim dim, size_t* strides);
clfftStatus clfftGetPlanDistance(clfftPlanHandle plan, size_t* input, size_t* output);
clfftStatus clfftSetPlanDistance(clfftPlanHandle plan, size_t input, size_t output);
clfftStatus clfftGetLayout(clfftPlanHandle plan, clfftLayout* input, clfftLayout* output);
clfftStatus clfftSetLayout(clfftPlanHandle plan, clfftLayout input, clfftLayout output);
clfftStatus clfftGetResultLocation(clfftPlanHandle plan, clfftResultLocation* location);
clfftStatus clfftSetResultLocation(clfftPlanHandle plan, clfftResultLocation location);
clfftStatus clfftGetPlanTransposeResult(clfftPlanHandle plan, clfftResultTransposed* transposed);
clfftStatus clfftSetPlanTransposeResult(clfftPlanHandle plan, clfftResultTransposed transposed);

/* `source` is OpenCL C that defines the function `name`. Both are copied. */
clfftStatus clfftSetPlanCallback(clfftPlanHandle plan, const char* name, const char* source,
                                 int local_bytes, clfftCallbackType type, cl_mem* user_data,
                                 int user_data_count);

/* Grism's additions: where each side starts in its buffers, in elements of that side. They
   leave the plan baked. In place, the output starts where the input does. */
clfftStatus clfftSetPlanOffsetIn(clfftPlanHandle plan, size_t offset);
clfftStatus clfftSetPlanOffsetOut(clfftPlanHandle plan, size_t offset);

/* Compiles now, and not at the first transform. Takes one queue; the last two must be NULL. */
clfftStatus clfftBakePlan(clfftPlanHandle plan, cl_uint queue_count, cl_command_queue* queues,
                          void(CL_CALLBACK* notify)(clfftPlanHandle plan, void* user), void* user);
/* Of a baked plan. */
clfftStatus clfftGetTmpBufSize(clfftPlanHandle plan, size_t* bytes);
/* Real plans ignore `direction`, and plans in place ignore `outputs`. `scratch` may be NULL. */
clfftStatus clfftEnqueueTransform(clfftPlanHandle plan, clfftDirection direction,
                                  cl_uint queue_count, cl_command_queue* queues, cl_uint wait_count,
                                  const cl_event* wait_for, cl_event* done, cl_mem* inputs,
                                  cl_mem* outputs, cl_mem scratch);

#ifdef __cplusplus
}
#endif

#endif
