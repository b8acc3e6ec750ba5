# Writes grism.1 from the program's own help, so that the two cannot disagree.
# Usage: cmake -DPROGRAM=FILE -DVERSION=X.Y.Z -P manual.cmake
cmake_minimum_required(VERSION 3.22)

function(read_help text)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  set(${text} "${help}" PARENT_SCOPE)
endfunction()

read_help(overview)
string(REGEX MATCHALL "\n  [a-z]+" names "${overview}")
list(TRANSFORM names STRIP)

set(commands "")
foreach(name IN LISTS names)
  read_help(help ${name})
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" help "${help}")
  # A description follows its option after two spaces or more, or on the next line.
  string(REGEX REPLACE "\n          +" "  " help "${help}")
  string(REGEX REPLACE "\n  ((\\\\-|[A-Z])[^ \n]*( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n\\\\&"
                       help "${help}")
  string(REGEX REPLACE "\n(Positionals|Options):" "" help "${help}")
  string(REGEX REPLACE "\nUsage: ([^\n]*)\n" "\n.PP\n\\\\fB\\1\\\\fR" help "${help}")
  string(REGEX REPLACE "\n\n+" "\n.PP\n" help "${help}")
  string(REGEX REPLACE "(\n.PP)+\n(.TP|$)" "\n\\2" help "${help}")
  string(APPEND commands ".SS grism ${name}\n${help}\n")
endforeach()
string(REGEX REPLACE "\n+" "\n" commands "${commands}")
string(STRIP "${commands}" commands)
configure_file(${CMAKE_CURRENT_LIST_DIR}/grism.1.in grism.1 @ONLY)
file(TOUCH grism.1)
