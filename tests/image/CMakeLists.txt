find_package(PkgConfig REQUIRED)
pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET epoxy)

grism_add_tests(image grism_standin PkgConfig::epoxy)
