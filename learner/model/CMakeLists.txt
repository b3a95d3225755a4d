ffdl_module(model LINKS dataset import ops schedule yml)
