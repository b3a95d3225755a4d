ffdl_module(corpus LINKS samples)
