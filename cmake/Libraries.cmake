# The outside libraries, each as the target PkgConfig::NAME.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(packages jansson libcurl libzip yaml-0.1)
if(NOT FFDL_CLI_ONLY)
    list(APPEND packages expat libarchive libexif libisal libjpeg libmicrohttpd libpcre2-8 libpng libpq>=14 libprotobuf-c
                         libsodium libutf8proc libzmq nettle uuid zlib)
endif()
foreach(package ${packages})
    string(REGEX REPLACE "^lib|[->].*" "" name ${package})
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${package})
    # CMake 3.25 takes a package's -isystem for a folder at first and for a flag later, which would rebuild much.
    set_target_properties(PkgConfig::${name} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "$CACHE{${name}_INCLUDE_DIRS}"
                                                        INTERFACE_COMPILE_OPTIONS "$CACHE{${name}_CFLAGS_OTHER}")
endforeach()
