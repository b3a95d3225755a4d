ffdl_module(ops LINKS graph)
