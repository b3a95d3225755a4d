# Run at each build with SOURCE and OUTPUT: writes what `ffdl version` prints. The file is left alone while the commit
# is the same, so that nothing is linked again for the time's sake. SOURCE_DATE_EPOCH fixes the time.
if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git -C ${SOURCE} rev-parse HEAD OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE
                    ERROR_QUIET)
endif()
if(NOT commit)
    set(commit unknown)
endif()
if(EXISTS ${OUTPUT})
    file(STRINGS ${OUTPUT} unchanged REGEX "\"${commit}\"")
endif()
if(NOT unchanged)
    string(TIMESTAMP now UTC)
    file(WRITE ${OUTPUT} "const char cli_commit[] = \"${commit}\", cli_build_time[] = \"${now}\";\n")
endif()
