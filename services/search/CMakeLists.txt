ffdl_module(search LINKS base job manifest)
