ffdl_module(joblog LINKS base db job lines store)
