#include "opencl/status.hpp"

#include "support/fail.hpp"

namespace grism::opencl {
namespace {

struct Explanation {
  cl_int status;
  const char* name;
  const char* cause;
};

#define STATUS(name, cause) \
  { name, #name, cause }
constexpr Explanation explanations[] = {
    STATUS(CL_DEVICE_NOT_FOUND, "the platform has no such device"),
    STATUS(CL_DEVICE_NOT_AVAILABLE, "the device is busy or disabled"),
    STATUS(CL_COMPILER_NOT_AVAILABLE, "the driver was installed without its compiler"),
    STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE, "device memory is full; use a smaller batch"),
    STATUS(CL_OUT_OF_RESOURCES,
           "the device ran out of memory or registers, or an earlier kernel crashed"),
    STATUS(CL_OUT_OF_HOST_MEMORY, "the driver ran out of host memory"),
    STATUS(CL_PROFILING_INFO_NOT_AVAILABLE, "create the queue with CL_QUEUE_PROFILING_ENABLE"),
    STATUS(CL_MEM_COPY_OVERLAP, "source and destination overlap"),
    STATUS(CL_BUILD_PROGRAM_FAILURE, "the compiler refused the program"),
    STATUS(CL_MAP_FAILURE, "the buffer cannot be mapped into host memory"),
    STATUS(CL_MISALIGNED_SUB_BUFFER_OFFSET, "pass the whole buffer and an offset instead"),
    STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a command that it waited for failed"),
    STATUS(CL_INVALID_VALUE, "a size or offset is out of range, or a pointer is null"),
    STATUS(CL_INVALID_PLATFORM, "the platform handle is not valid"),
    STATUS(CL_INVALID_DEVICE, "the device is not valid, or is not part of the context"),
    STATUS(CL_INVALID_CONTEXT, "the queue, buffers and events must all belong to one context"),
    STATUS(CL_INVALID_QUEUE_PROPERTIES, "the device does not offer such a queue"),
    STATUS(CL_INVALID_COMMAND_QUEUE, "the queue is null or released, or a kernel in it crashed"),
    STATUS(CL_INVALID_HOST_PTR, "the host pointer does not match the buffer's flags"),
    STATUS(CL_INVALID_MEM_OBJECT, "a buffer is null, released, or of another context"),
    STATUS(CL_INVALID_BINARY, "the driver does not accept the compiled program"),
    STATUS(CL_INVALID_BUILD_OPTIONS, "the compiler does not know an option"),
    STATUS(CL_INVALID_PROGRAM, "the program handle is not valid"),
    STATUS(CL_INVALID_PROGRAM_EXECUTABLE, "the program was built for another device"),
    STATUS(CL_INVALID_KERNEL_NAME, "the program has no kernel of that name"),
    STATUS(CL_INVALID_KERNEL, "the kernel handle is not valid"),
    STATUS(CL_INVALID_ARG_INDEX, "the kernel has fewer parameters"),
    STATUS(CL_INVALID_ARG_VALUE, "an argument does not suit its parameter"),
    STATUS(CL_INVALID_ARG_SIZE, "an argument's size differs from its parameter's"),
    STATUS(CL_INVALID_KERNEL_ARGS, "a parameter of the kernel has no value"),
    STATUS(CL_INVALID_WORK_GROUP_SIZE, "the work-group is too large for this kernel"),
    STATUS(CL_INVALID_WORK_ITEM_SIZE, "the work-group is too large for this device"),
    STATUS(CL_INVALID_EVENT_WAIT_LIST, "an event in the wait list is null or released"),
    STATUS(CL_INVALID_EVENT, "an event is null or released"),
    STATUS(CL_INVALID_OPERATION, "the device or the object does not allow this"),
    STATUS(CL_INVALID_GL_OBJECT, "the OpenGL object is incomplete or of another context"),
    STATUS(CL_INVALID_BUFFER_SIZE, "the size is 0 or more than the device allows for one buffer"),
    STATUS(CL_INVALID_GLOBAL_WORK_SIZE, "the launch is too large for this device"),
    STATUS(CL_INVALID_PROPERTY, "the platform does not know a context property"),
    {-1001, "CL_PLATFORM_NOT_FOUND_KHR", "no OpenCL driver is installed"},
    {-9999, "an NVIDIA fault", "a kernel read or wrote outside its buffers"},
};
#undef STATUS

Explanation explain(cl_int status) {
  for (const Explanation& explanation : explanations) {
    if (explanation.status == status) return explanation;
  }
  return {status, "an unknown status", "see the driver's documentation"};
}

}  // namespace

std::string status_name(cl_int status) {
  return fmt::format("{} ({})", explain(status).name, status);
}

void fail_with(cl_int status, std::string_view attempt, std::string_view device) {
  throw Error(Error::Kind::opencl,
              fmt::format("cannot {}{}{}: {}; {}", attempt, device.empty() ? "" : " on ", device,
                          status_name(status), explain(status).cause),
              status);
}

}  // namespace grism::opencl
