# The subcommands that open a window.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(grism_program PRIVATE ${sources})
target_link_libraries(grism_program PRIVATE grism_window)
