find_package(PkgConfig REQUIRED)
pkg_check_modules(cairo REQUIRED IMPORTED_TARGET GLOBAL cairo)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(grism_display STATIC ${sources})
target_link_libraries(grism_display PUBLIC grism_live PRIVATE PkgConfig::cairo)
