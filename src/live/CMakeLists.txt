file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(grism_live STATIC ${sources})
target_link_libraries(grism_live PUBLIC grism_io)
