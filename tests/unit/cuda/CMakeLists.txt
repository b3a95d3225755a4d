# The tests in this folder hold for any card. Those in emulated/ also need the emulator's controls.
set(nets ../learner/nets.c ../learner/sketch.c ../learner/files.c)
if(TARGET ffdl-cuda)
    ffdl_tests(cuda_live LINKS train)
    target_sources(test-cuda_live PRIVATE ${nets})
    set_target_properties(test-cuda_live PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    add_dependencies(test-cuda_live ffdl-cuda)
endif()

ffdl_stand_in(cuda driver/driver.c) # tests/cuda/ makes a driver of it

# The plug-in's own source on the emulator. It is never installed.
file(GLOB host CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/learner/cuda/*.c)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/learner/cuda/kernels/*.cu)
file(GLOB links CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/learner/cuda/nccl/*.c)
set(unlinked ${PROJECT_SOURCE_DIR}/learner/cuda/unlinked.c)
list(REMOVE_ITEM host ${unlinked})
add_library(cuda_emulated OBJECT ${host})
ffdl_emulate(cuda_emulated ${kernels})
target_link_libraries(cuda_emulated PUBLIC cuda_headers device ops)
target_compile_options(cuda_emulated PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1;-g1>") # or it takes minutes to compile
add_library(cuda_emulated_links OBJECT ${links}) # which alone can see an nccl.h
target_link_libraries(cuda_emulated_links PRIVATE cuda_emulated)
target_include_directories(cuda_emulated_links PRIVATE ../emulator/nccl/include)
set_target_properties(cuda_emulated cuda_emulated_links PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(emulated-cuda MODULE $<TARGET_OBJECTS:cuda_emulated_links>)
add_library(emulated-cuda-unlinked MODULE ${unlinked})
foreach(plugin emulated-cuda emulated-cuda-unlinked)
    target_link_libraries(${plugin} PRIVATE cuda_emulated)
    target_link_options(${plugin} PRIVATE LINKER:--exclude-libs,ALL)
endforeach()
set_target_properties(emulated-cuda emulated-cuda-unlinked PROPERTIES
    PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

ffdl_tests(cuda LINKS cuda_emulated cuda_emulated_links stand-in-nccl train)
file(GLOB emulated CONFIGURE_DEPENDS emulated/*.c)
target_sources(test-cuda PRIVATE ${nets} ${emulated})
target_compile_definitions(test-cuda PRIVATE EMULATED)
