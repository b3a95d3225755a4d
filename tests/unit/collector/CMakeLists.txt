ffdl_tests(collector LINKS collector)
