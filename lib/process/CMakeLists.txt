ffdl_module(process LINKS base)
