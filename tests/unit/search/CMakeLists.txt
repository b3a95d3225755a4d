ffdl_tests(search LINKS job search)
