ffdl_module(gpus LINKS base job nvml process settings yml)
