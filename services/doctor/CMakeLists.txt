ffdl_module(doctor LINKS backup base db gpus json kube_executor local_executor monitor process settings stack store tree upkeep
                         PkgConfig::gnutls)
