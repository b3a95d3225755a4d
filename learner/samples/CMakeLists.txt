ffdl_module(samples LINKS graph json yml PkgConfig::isal)
