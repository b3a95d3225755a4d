ffdl_stand_in(uuid uuid.c) # tests/e2e/test_submit_faults.py preloads it
