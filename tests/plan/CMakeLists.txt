grism_add_tests(plan)
