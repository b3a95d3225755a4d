ffdl_tests(lib LINKS manifest model_zip quantity tree yml zip_stream PkgConfig::zip)
