include(CMakeFindDependencyMacro)
find_dependency(OpenCL)

get_filename_component(_clfft_folder "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
set(CLFFT_INCLUDE_DIRS "${_clfft_folder}/include")
set(CLFFT_LIBRARIES clFFT)

if(NOT TARGET clFFT)
  add_library(clFFT SHARED IMPORTED)
  set_target_properties(clFFT PROPERTIES
                        IMPORTED_LOCATION "${_clfft_folder}/libclFFT.so.2"
                        INTERFACE_INCLUDE_DIRECTORIES "${CLFFT_INCLUDE_DIRS}"
                        INTERFACE_LINK_LIBRARIES "OpenCL::OpenCL;${CMAKE_DL_LIBS}")
endif()
unset(_clfft_folder)
