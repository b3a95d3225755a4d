ffdl_module(base LINKS Threads::Threads m)
