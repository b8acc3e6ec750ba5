if(GRISM_PROGRAM)
  grism_add_tests(display grism_display)
endif()
