# What `grism bench` and the benchmark against other libraries share.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(grism_timing STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(grism_timing PUBLIC grism_core)
