cmake_minimum_required(VERSION 3.22)
project(grism VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "FFTs, spectra and image processing on any OpenCL device")

option(GRISM_PROGRAM "Build the grism program" ${PROJECT_IS_TOP_LEVEL})
option(GRISM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GRISM_BENCH "Build the benchmark against other libraries" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")

include(cmake/embed.cmake)
add_subdirectory(src)
add_subdirectory(src/timing)

if(GRISM_PROGRAM)
  add_subdirectory(src/io)
  add_subdirectory(src/display)
  add_subdirectory(src/cli)
endif()

if(GRISM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(GRISM_BENCH)
  add_subdirectory(bench)
endif()
