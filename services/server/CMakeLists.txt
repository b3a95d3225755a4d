ffdl_program(ffdl-server LINKS accounts api backup db doctor gpus kube_executor local_executor monitor outside scheduler settings stack vault verbs)
