ffdl_module(arrays LINKS samples)
