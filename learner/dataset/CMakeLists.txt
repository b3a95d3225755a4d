ffdl_module(dataset LINKS graph PkgConfig::zlib)
