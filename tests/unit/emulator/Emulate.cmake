enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# ffdl_emulate(TARGET FILE.cu...)
# Compiles CUDA files into TARGET as C++, and links the emulator. Each is compiled through a generated file that
# includes it, so no property is set on a source that nvcc also builds.
function(ffdl_emulate target)
    foreach(file ${ARGN})
        cmake_path(ABSOLUTE_PATH file NORMALIZE)
        cmake_path(GET file FILENAME name)
        set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${target}-${name}.cpp)
        file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${file}\"\n")
        target_sources(${target} PRIVATE ${wrapper})
    endforeach()
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:-Wno-unknown-pragmas;-fno-exceptions;-fno-rtti;-fno-strict-aliasing>")
    target_link_libraries(${target} PUBLIC cuda_emulator)
endfunction()
