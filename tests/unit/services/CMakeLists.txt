ffdl_tests(services LINKS job launcher runner scheduler settings vault)
