find_package(PkgConfig REQUIRED)
pkg_check_modules(image_codecs REQUIRED IMPORTED_TARGET GLOBAL libpng libjpeg libtiff-4)

target_link_libraries(grism_io PRIVATE PkgConfig::image_codecs)
