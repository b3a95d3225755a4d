ffdl_stand_in(nvml nvml.c) # tests/e2e/driver.py makes a driver of it
