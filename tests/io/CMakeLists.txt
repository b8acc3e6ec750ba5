if(GRISM_PROGRAM)
  grism_add_tests(io grism_io)
endif()
