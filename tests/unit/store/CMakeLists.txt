ffdl_tests(store LINKS store)
