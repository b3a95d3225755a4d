ffdl_tests(learner LINKS onnx train PkgConfig::zlib)
