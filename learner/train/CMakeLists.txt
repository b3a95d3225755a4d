ffdl_module(train LINKS compile cpu formats model quota)
