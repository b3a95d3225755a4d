ffdl_module(local_executor LINKS base capacity executor gpus json launcher process shim tree)
