ffdl_module(settings LINKS address base image_name json quantity store tree yml)
