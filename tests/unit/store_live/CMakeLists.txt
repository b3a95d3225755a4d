# Not a suite of its own: tests/e2e/test_store.py calls the store library through this program.
add_executable(test-store_live main.c)
target_link_libraries(test-store_live PRIVATE store)
set_target_properties(test-store_live PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
