ffdl_module(cli LINKS base http_client json manifest model_zip yml PkgConfig::curl PkgConfig::zip)
ffdl_program(ffdl LINKS cli verbs)
