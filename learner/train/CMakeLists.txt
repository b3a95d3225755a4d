ffdl_module(train LINKS capacity compile cpu formats model)
