ffdl_module(http_client LINKS address base PkgConfig::curl)
