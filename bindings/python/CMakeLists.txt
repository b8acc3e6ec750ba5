find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(grism_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN grism ${sources})
target_compile_definitions(grism_python PRIVATE GRISM_VERSION="${PROJECT_VERSION}")
target_link_libraries(grism_python PRIVATE grism_display)
# A process may also load libgrism.so of another version; this copy of the core stays private.
target_link_options(grism_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
if(NOT GRISM_PROGRAM)
  # The package reads no image files, so building it alone needs no codecs.
  get_target_property(io_sources grism_io SOURCES)
  list(FILTER io_sources EXCLUDE REGEX "/src/io/images/")
  set_target_properties(grism_io PROPERTIES SOURCES "${io_sources}")
endif()
if(SKBUILD)
  install(TARGETS grism_python DESTINATION grism COMPONENT python)
endif()

# With PYTHONPATH=build/python, the package runs from the sources.
set(package ${PROJECT_BINARY_DIR}/python/grism)
set_target_properties(grism_python PROPERTIES OUTPUT_NAME _native
                                              LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/grism grism/*)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/grism/${module} ${package}/${module} SYMBOLIC)
endforeach()
