ffdl_module(verbs LINKS base)
