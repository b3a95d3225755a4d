ffdl_tests(services LINKS deployment job launcher local_executor runner scheduler settings vault)
