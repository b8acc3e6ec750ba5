find_package(PkgConfig REQUIRED)
pkg_check_modules(fftw3 REQUIRED IMPORTED_TARGET fftw3)

grism_add_tests(spectrum PkgConfig::fftw3)
