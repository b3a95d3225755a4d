ffdl_module(device LINKS graph)
