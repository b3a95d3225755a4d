ffdl_module(http_client LINKS base PkgConfig::curl)
