ffdl_module(image_name LINKS base)
