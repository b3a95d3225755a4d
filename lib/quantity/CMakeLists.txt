ffdl_module(quantity LINKS base yml)
