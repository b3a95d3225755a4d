find_library(WSLAY wslay REQUIRED)
ffdl_module(http_server LINKS base lines PkgConfig::microhttpd PkgConfig::nettle ${WSLAY})
