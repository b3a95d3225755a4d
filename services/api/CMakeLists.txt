ffdl_module(api LINKS base collector db http_server job model_zip settings signals store tree vault zip_stream)
if(EXISTS ${PROJECT_SOURCE_DIR}/services/joblog)
    target_link_libraries(api PUBLIC joblog)
endif()
