ffdl_tests(services LINKS job runner scheduler settings vault)
