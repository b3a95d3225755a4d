ffdl_module(address LINKS base)
