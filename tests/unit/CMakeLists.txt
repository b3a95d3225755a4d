pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)
include(emulator/Emulate.cmake)

# ffdl_tests(NAME [LINKS target...])
# The C files of this folder as the Criterion program tests/test-NAME in the build folder.
function(ffdl_tests name)
    cmake_parse_arguments(arg "" "" "LINKS" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    add_executable(test-${name} ${sources} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/support.c)
    target_include_directories(test-${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    target_link_libraries(test-${name} PRIVATE base PkgConfig::criterion ${arg_LINKS})
    set_target_properties(test-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# ffdl_stand_in(NAME SOURCE)
# The library tests/stand-in-NAME.so, which programs without the sanitizers can load too.
function(ffdl_stand_in name source)
    add_library(stand-in-${name} MODULE ${source})
    target_compile_options(stand-in-${name} PRIVATE -fno-sanitize=all -Wno-missing-prototypes)
    target_link_options(stand-in-${name} PRIVATE -fno-sanitize=all)
    set_target_properties(stand-in-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

ffdl_add_folders(.)
