ffdl_module(shim)
ffdl_program(ffdl-shim LINKS shim)
# It runs in any image, so it may need no library of the image's; and a sanitizer cannot be linked in statically.
target_compile_options(ffdl-shim PRIVATE -fno-sanitize=all)
target_link_options(ffdl-shim PRIVATE -static -s -fno-sanitize=all)
