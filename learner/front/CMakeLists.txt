find_library(HTTP_PARSER http_parser REQUIRED) # it has no file for pkg-config
pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET GLOBAL libnghttp2)
ffdl_module(front LINKS base PkgConfig::nghttp2 ${HTTP_PARSER})
