ffdl_module(model_zip LINKS base tree PkgConfig::zip)
