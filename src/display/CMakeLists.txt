find_package(PkgConfig REQUIRED)
pkg_check_modules(cairo REQUIRED IMPORTED_TARGET GLOBAL cairo libpng)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(grism_display STATIC ${sources})
target_link_libraries(grism_display PUBLIC grism_live PRIVATE PkgConfig::cairo
                      nlohmann_json::nlohmann_json)
# It runs once, and optimising it only slows the build.
set_source_files_properties(preferences.cpp
                            PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
