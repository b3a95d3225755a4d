ffdl_module(vault LINKS base job PkgConfig::sodium)
