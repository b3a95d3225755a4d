ffdl_module(verify LINKS compile)
