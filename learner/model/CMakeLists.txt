ffdl_module(model LINKS dataset ops yml)
