ffdl_module(store LINKS base)
