ffdl_module(schedule LINKS ops)
