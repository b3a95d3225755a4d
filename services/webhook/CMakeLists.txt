ffdl_module(webhook LINKS base db http_client joblog vault PkgConfig::sodium)
