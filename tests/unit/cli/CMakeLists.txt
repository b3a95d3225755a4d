ffdl_tests(cli LINKS cli)
