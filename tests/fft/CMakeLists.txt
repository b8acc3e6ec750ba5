# FFTW's archives let the sweep move to a machine without it.
foreach(part fftw3 fftw3l)
  find_library(GRISM_${part}_LIBRARY NAMES lib${part}.a ${part} REQUIRED)
endforeach()

file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.cpp)
add_library(grism_harness STATIC ${harness_sources})
target_include_directories(grism_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(grism_harness PUBLIC grism_core ${GRISM_fftw3_LIBRARY} ${GRISM_fftw3l_LIBRARY})

grism_add_tests(fft grism_harness ${CMAKE_DL_LIBS})

add_executable(grism_sweep sweep/main.cpp sweep/wide.cpp)
target_link_libraries(grism_sweep PRIVATE grism_harness)

add_test(NAME fft_properties COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sweep/properties.sh
                                     $<TARGET_FILE:grism_sweep>)
add_test(NAME fft_oclgrind COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sweep/oclgrind.sh
                                   $<TARGET_FILE:grism_sweep>)
set_tests_properties(fft_oclgrind PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(fft_properties fft_oclgrind PROPERTIES TIMEOUT 14400)

# A locale with a decimal comma. Its test skips where this cannot be made.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/locales)
add_custom_command(TARGET test_fft POST_BUILD
                   COMMAND localedef -i de_DE -f ISO-8859-1 locales/de_DE || true)
target_compile_definitions(test_fft PRIVATE GRISM_LOCALE_DIR="${CMAKE_CURRENT_BINARY_DIR}/locales")
