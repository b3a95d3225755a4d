ffdl_tests(services LINKS api deployment job launcher local_executor runner scheduler settings vault)
