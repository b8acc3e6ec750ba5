find_package(PkgConfig REQUIRED)
pkg_check_modules(window_system REQUIRED IMPORTED_TARGET GLOBAL imgui glfw3 epoxy)

file(GLOB sources CONFIGURE_DEPENDS *.cpp analyser/*.cpp)
add_library(grism_window STATIC ${sources})
target_link_libraries(grism_window PUBLIC grism_display PkgConfig::window_system ${CMAKE_DL_LIBS})
target_compile_definitions(grism_window PUBLIC GLFW_INCLUDE_NONE)

find_file(GRISM_WINDOW_FONT DejaVuSans.ttf PATHS /usr/share/fonts
          PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts TTF truetype
          DOC "Where it is absent, windows use Dear ImGui's own font")
set_source_files_properties(window.cpp PROPERTIES
                            COMPILE_DEFINITIONS GRISM_WINDOW_FONT="${GRISM_WINDOW_FONT}")
