ffdl_module(store LINKS base http_client PkgConfig::expat PkgConfig::sodium)
