ffdl_module(formats LINKS graph PkgConfig::jansson)
