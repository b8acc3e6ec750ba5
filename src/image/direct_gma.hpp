#pragma once

#include "grism/device.hpp"

/// What Khronos's headers lack of cl_amd_bus_addressable_memory.
namespace grism::image::direct_gma {

constexpr const char* extension = "cl_amd_bus_addressable_memory";
constexpr cl_mem_flags bus_addressable = cl_mem_flags{1} << 30;

struct BusAddress {
  cl_ulong surface = 0, marker = 0;
};

using MakeResident = cl_int CL_API_CALL(cl_command_queue, cl_uint count, cl_mem* buffers,
                                        cl_bool blocking, BusAddress* addresses, cl_uint wait_count,
                                        const cl_event* wait_for, cl_event* done);
using WaitSignal = cl_int CL_API_CALL(cl_command_queue, cl_mem, cl_uint marker, cl_uint wait_count,
                                      const cl_event* wait_for, cl_event* done);

}  // namespace grism::image::direct_gma
