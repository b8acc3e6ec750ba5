/* A C89 program that mixes the old names and the new. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clAmdFft.h>
#include <stdio.h>

int main(void) {
  float values[16] = {1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 8, 0};
  size_t length = 8;
  clAmdFftSetupData setup;
  clAmdFftPlanHandle plan;
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_mem buffer;

  if (clGetPlatformIDs(1, &platform, NULL)) return 1;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);

  if (clfftInitSetupData(&setup)) return 1;
  setup.debugFlags |= CLFFT_DUMP_PROGRAMS;
  if (clAmdFftSetup(&setup)) return 1;
  /* Handles start again at 1 after a teardown with no plans left. */
  if (clAmdFftCreateDefaultPlan(&plan, context, CLFFT_1D, &length)) return 1;
  if (clAmdFftDestroyPlan(&plan) || clAmdFftTeardown()) return 1;
  if (clAmdFftCreateDefaultPlan(&plan, context, CLFFT_1D, &length)) return 1;
  if (clAmdFftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &buffer, NULL, NULL))
    return 1;
  if (clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL))
    return 1;
  printf("%u.%u.%u handle %d bin %g\n", setup.major, setup.minor, setup.patch, (int)plan,
         values[0]);
  /* Leaving with a live plan is allowed. */
  return 0;
}
