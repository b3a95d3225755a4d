ffdl_module(served LINKS trained PkgConfig::sodium)
