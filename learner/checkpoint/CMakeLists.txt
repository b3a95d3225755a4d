ffdl_module(checkpoint LINKS formats)
