ffdl_module(machine LINKS base)
