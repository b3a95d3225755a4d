ffdl_module(compile LINKS device ops)
