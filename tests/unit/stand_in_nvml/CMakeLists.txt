# Not a suite: tests/e2e/driver.py makes a driver of this. Programs without the sanitizers must be able to load it.
add_library(stand-in-nvml MODULE nvml.c)
target_compile_options(stand-in-nvml PRIVATE -fno-sanitize=all -Wno-missing-prototypes)
target_link_options(stand-in-nvml PRIVATE -fno-sanitize=all)
set_target_properties(stand-in-nvml PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
