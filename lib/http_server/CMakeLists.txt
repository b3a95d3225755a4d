ffdl_module(http_server LINKS base PkgConfig::microhttpd)
