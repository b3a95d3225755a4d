ffdl_module(train LINKS compile cpu formats machine model)
