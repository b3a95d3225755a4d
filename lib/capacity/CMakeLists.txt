ffdl_module(capacity LINKS base)
