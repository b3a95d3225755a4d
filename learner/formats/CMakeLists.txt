ffdl_module(formats LINKS compile json PkgConfig::isal)
