ffdl_module(commands LINKS results)
