ffdl_module(journal LINKS events schedule)
