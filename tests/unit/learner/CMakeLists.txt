ffdl_tests(learner LINKS results PkgConfig::zlib)
