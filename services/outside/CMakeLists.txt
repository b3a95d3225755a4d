ffdl_module(outside LINKS backup base db settings signals vault)
