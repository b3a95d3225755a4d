ffdl_module(collector LINKS base events json manifest tree PkgConfig::pcre2)
