ffdl_tests(streams LINKS api http_server joblog lines)
