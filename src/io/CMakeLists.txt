find_package(nlohmann_json REQUIRED)
find_package(LibArchive REQUIRED)
find_package(SoapySDR CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(grism_io STATIC ${sources})
target_link_libraries(grism_io PUBLIC grism_core)
target_link_libraries(grism_io PRIVATE nlohmann_json::nlohmann_json LibArchive::LibArchive SoapySDR)
