ffdl_module(model LINKS dataset ops schedule yml)
