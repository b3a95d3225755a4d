ffdl_module(nvml LINKS base ${CMAKE_DL_LIBS})
