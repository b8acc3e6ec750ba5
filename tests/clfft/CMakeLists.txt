if(NOT GRISM_CLFFT)
  return()
endif()

# The system's Python, because the tests use the system's gpyfft and PyOpenCL.
add_test(NAME clfft COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider
                            ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(clfft PROPERTIES TIMEOUT 7200
                     ENVIRONMENT GRISM_CLFFT_DIR=$<TARGET_FILE_DIR:grism_clfft>)
