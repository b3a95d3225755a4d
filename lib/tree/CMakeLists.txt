ffdl_module(tree LINKS base)
