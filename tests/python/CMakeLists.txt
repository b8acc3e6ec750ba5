if(NOT GRISM_PYTHON)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
# Without cached bytecode, each process would compile SciPy and Dask anew.
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=
                PYTHONPYCACHEPREFIX=${CMAKE_CURRENT_BINARY_DIR}/bytecode)
if(GRISM_PROGRAM)
  list(APPEND environment GRISM_PROGRAM=$<TARGET_FILE:grism_program>)
endif()
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "python_\\1" name ${script})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -rfEs -p no:cacheprovider
                                ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 14400)
endforeach()
