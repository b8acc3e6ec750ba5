if(NOT GRISM_PROGRAM OR NOT GRISM_WINDOW)
  return()
endif()

add_executable(surface_headers headers.cpp)
target_compile_options(surface_headers PRIVATE -O0)
target_link_libraries(surface_headers PRIVATE grism::grism)

add_test(NAME surface COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider
                              ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(surface PROPERTIES ENVIRONMENT GRISM_BUILD_DIR=${PROJECT_BINARY_DIR})
