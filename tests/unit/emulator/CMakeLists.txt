file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuda_emulator STATIC ${sources})
target_include_directories(cuda_emulator PUBLIC include)
target_link_libraries(cuda_emulator PUBLIC m PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(cuda_emulator PROPERTIES POSITION_INDEPENDENT_CODE ON)
# The inner loops, which touch only memory that is their own or was checked before.
set_source_files_properties(block.c fiber.c multiply.c warp.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
