ffdl_module(scheduler LINKS base db executor job monitor policy settings signals steering store upkeep vault)
