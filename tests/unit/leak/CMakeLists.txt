ffdl_tests(leak)
