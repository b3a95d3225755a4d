ffdl_module(quota LINKS base)
