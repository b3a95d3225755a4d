ffdl_add_folders(.)
ffdl_program(ffdl-learner LINKS commands verbs)
