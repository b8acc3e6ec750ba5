grism_add_tests(faults grism_standin)
