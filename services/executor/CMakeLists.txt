ffdl_module(executor LINKS job settings)
