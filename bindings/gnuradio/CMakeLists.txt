# The block is Python that runs the program, so there is only something to install.
find_program(GRISM_GNURADIO_PYTHON python3 HINTS /usr/bin DOC "The Python that has GNU Radio")
execute_process(
  COMMAND ${GRISM_GNURADIO_PYTHON} -I -c
          "import gnuradio.gr, os, sys, sysconfig
print('lib/python%d.%d/' % sys.version_info[:2] + os.path.basename(sysconfig.get_path('purelib')))"
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(packages)
  install(DIRECTORY gnuradio DESTINATION ${packages} COMPONENT program FILES_MATCHING PATTERN *.py
          PATTERN __pycache__ EXCLUDE)
  install(FILES grc/grism_sink_c.block.yml DESTINATION share/gnuradio/grc/blocks COMPONENT program)
else()
  message(STATUS "GNU Radio was not found, so its block will not be installed")
endif()
