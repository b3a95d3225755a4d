ffdl_tests(serving LINKS protocols)
