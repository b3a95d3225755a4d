ffdl_module(cli LINKS base http_client json model_zip yml PkgConfig::curl PkgConfig::zip)
ffdl_program(ffdl LINKS cli verbs)
