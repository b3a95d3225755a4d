ffdl_module(json LINKS base PkgConfig::jansson)
