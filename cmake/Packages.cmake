# The outside libraries, each as the target PkgConfig::NAME.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(package expat jansson libarchive libcurl libexif libisal libjpeg libmicrohttpd libpcre2-8 libpng libpq
                libprotobuf-c libsodium libutf8proc libzip nettle uuid yaml-0.1 zlib)
    string(REGEX REPLACE "^lib|-.*" "" name ${package})
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${package})
endforeach()
