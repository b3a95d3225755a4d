ffdl_module(loop LINKS checkpoint journal train PkgConfig::isal)
