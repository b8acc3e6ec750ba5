#pragma once

#include <clFFT.h>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <string_view>

#include "grism/error.hpp"

namespace grism::clfft {

/// Ends the call with `status` unless `condition` holds.
inline void demand(bool condition, clfftStatus status, const char* complaint) {
  if (!condition) throw Error(Error::Kind::invalid_argument, complaint, status);
}

template <class T>
T* present(T* pointer) {
  demand(pointer != nullptr, CLFFT_INVALID_HOST_PTR, "a pointer is NULL");
  return pointer;
}

inline int status_of(const Error& error) {
  if (error.status() != 0) return error.status();
  switch (error.kind()) {
    case Error::Kind::invalid_argument:
      return CLFFT_INVALID_PLAN;
    case Error::Kind::unsupported:
      return CLFFT_OUT_OF_RESOURCES;
    case Error::Kind::build:
      return CLFFT_BUILD_PROGRAM_FAILURE;
    case Error::Kind::io:
      return CLFFT_FILE_CREATE_FAILURE;
    default:
      return CLFFT_BUGCHECK;
  }
}

inline clfftStatus report(const char* function, const char* message, int status) noexcept {
  const char* variable = std::getenv("GRISM_LOG");
  const std::string_view log = variable == nullptr ? "" : variable;
  if ((!log.empty() && log != "0") || status == CLFFT_BUILD_PROGRAM_FAILURE) {
    std::fprintf(stderr, "grism: %s returns %d: %s\n", function, status, message);
  }
  return static_cast<clfftStatus>(status);
}

/// The C boundary: whatever `action` throws becomes a status.
template <class Action>
clfftStatus guarded(const char* function, Action action) noexcept {
  try {
    action();
    return CLFFT_SUCCESS;
  } catch (const Error& error) {
    return report(function, error.what(), status_of(error));
  } catch (const std::bad_alloc&) {
    return report(function, "out of memory", CLFFT_OUT_OF_HOST_MEMORY);
  } catch (const std::exception& error) {
    return report(function, error.what(), CLFFT_BUGCHECK);
  }
}

}  // namespace grism::clfft
