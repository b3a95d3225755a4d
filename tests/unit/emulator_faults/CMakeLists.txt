ffdl_tests(emulator)
ffdl_emulate(test-emulator kernels.cu)
