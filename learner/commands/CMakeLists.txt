ffdl_module(commands LINKS all_reduce lines process protocols results servers signals PkgConfig::sodium)
