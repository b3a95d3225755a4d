ffdl_module(scheduler LINKS base db executor job settings signals store vault)
