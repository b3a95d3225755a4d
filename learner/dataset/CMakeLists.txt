ffdl_module(dataset LINKS arrays corpus images table)
