ffdl_module(monitor LINKS base db executor http_server job json prometheus settings signals store)
