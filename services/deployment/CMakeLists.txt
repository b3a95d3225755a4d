ffdl_module(deployment LINKS base job json)
