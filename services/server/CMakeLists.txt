ffdl_program(ffdl-server LINKS api db local_executor scheduler settings stack vault verbs)
