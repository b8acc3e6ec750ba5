grism_add_tests(opencl)
