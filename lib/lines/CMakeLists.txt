ffdl_module(lines LINKS base PkgConfig::utf8proc)
