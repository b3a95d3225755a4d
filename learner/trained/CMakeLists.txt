ffdl_module(trained LINKS import train)
