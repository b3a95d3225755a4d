ffdl_module(trained LINKS train)
