# Lets a target write `#include "spectrum/fold.cl.inc"` for the text of a .cl file, as a literal.
function(grism_embed_kernels target)
  foreach(kernel IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${kernel})
    file(READ ${kernel} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc
         CONTENT "R\"opencl(@text@)opencl\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel})
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
