ffdl_module(manifest LINKS base quantity yml)
