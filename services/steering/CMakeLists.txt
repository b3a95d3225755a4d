ffdl_module(steering LINKS base curves db job joblog search vault)
