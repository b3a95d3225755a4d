find_library(LIBCSV csv REQUIRED) # it has no file for pkg-config
ffdl_module(table LINKS samples ${LIBCSV} PkgConfig::utf8proc)
