if(GRISM_PROGRAM)
  find_package(SoapySDR CONFIG REQUIRED)
  add_library(grism_test_radio MODULE module.cpp)
  target_compile_options(grism_test_radio PRIVATE -O0)
  target_link_libraries(grism_test_radio PRIVATE SoapySDR)
  set_target_properties(grism_test_radio PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test_radio)
endif()
