#pragma once

#include <memory>

#include "grism/device.hpp"

namespace grism::opencl {

template <auto release>
struct Releaser {
  template <class T>
  void operator()(T* object) const {
    release(object);
  }
};

using Context = std::unique_ptr<_cl_context, Releaser<clReleaseContext>>;
using Queue = std::unique_ptr<_cl_command_queue, Releaser<clReleaseCommandQueue>>;
using Memory = std::unique_ptr<_cl_mem, Releaser<clReleaseMemObject>>;
using Program = std::unique_ptr<_cl_program, Releaser<clReleaseProgram>>;
using KernelHandle = std::unique_ptr<_cl_kernel, Releaser<clReleaseKernel>>;
using Event = std::unique_ptr<_cl_event, Releaser<clReleaseEvent>>;

/// Another owner of the event.
inline Event retain(cl_event event) {
  clRetainEvent(event);
  return Event(event);
}

}  // namespace grism::opencl
