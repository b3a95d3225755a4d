ffdl_module(local_executor LINKS base capacity executor json process shim tree)
