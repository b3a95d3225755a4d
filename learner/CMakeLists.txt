ffdl_add_folders(.)
ffdl_program(ffdl-learner LINKS commands verbs)
set_target_properties(base device graph ops PROPERTIES POSITION_INDEPENDENT_CODE ON) # the plug-in has them too
