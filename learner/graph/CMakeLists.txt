ffdl_module(graph LINKS base m)
