ffdl_module(scheduler LINKS base db deployment executor job monitor policy settings signals steering store upkeep vault)
