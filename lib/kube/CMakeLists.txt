ffdl_module(kube LINKS base http_client json process yml PkgConfig::sodium)
