ffdl_module(gpu LINKS device ${CMAKE_DL_LIBS})
