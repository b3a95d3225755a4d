ffdl_headers(launcher)
ffdl_module(launcher LINKS base image_name json process settings shim tree)
ffdl_program(ffdl-launcher LINKS launcher)
