ffdl_module(feed LINKS compile ops samples PkgConfig::isal)
