ffdl_module(scheduler LINKS base db executor job joblog settings signals store vault)
