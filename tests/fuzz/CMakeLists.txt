# The fuzzer itself needs Clang, and run.sh builds it. This replays its inputs with any compiler.
if(GRISM_PROGRAM)
  grism_add_tests(fuzz grism_display grism_timing)
  target_compile_definitions(test_fuzz PRIVATE GRISM_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")
endif()
