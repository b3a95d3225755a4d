ffdl_stand_in(nvml) # tests/e2e/driver.py makes a driver of it
