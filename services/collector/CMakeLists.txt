ffdl_module(collector LINKS base events json lines manifest tree PkgConfig::pcre2 PkgConfig::sodium m)
