ffdl_module(signals LINKS base)
