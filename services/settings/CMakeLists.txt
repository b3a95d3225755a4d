ffdl_module(settings LINKS base quantity store yml)
