ffdl_program(ffdl-server LINKS api db gpus local_executor scheduler settings stack vault verbs)
