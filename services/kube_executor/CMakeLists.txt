ffdl_module(kube_executor LINKS base executor http_client job kube settings shim PkgConfig::sodium)
