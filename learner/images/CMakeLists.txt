ffdl_module(images LINKS capacity samples PkgConfig::exif PkgConfig::jpeg PkgConfig::png)
