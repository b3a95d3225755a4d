ffdl_module(yml LINKS base PkgConfig::yaml)
