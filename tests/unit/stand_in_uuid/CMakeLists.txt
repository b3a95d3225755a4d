ffdl_stand_in(uuid) # tests/e2e/test_submit_faults.py preloads it
