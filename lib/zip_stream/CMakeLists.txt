ffdl_module(zip_stream LINKS base PkgConfig::archive)
