if(NOT GRISM_INSTALL OR NOT GRISM_PROGRAM)
  return()
endif()

find_program(GRISM_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME install COMMAND ${GRISM_TEST_PYTHON} -B -m pytest -q -rfEs -p no:cacheprovider
                              ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(install PROPERTIES TIMEOUT 7200
                     ENVIRONMENT GRISM_BUILD_DIR=${PROJECT_BINARY_DIR})
