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

ffdl_add_folders(.)
