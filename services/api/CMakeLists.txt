ffdl_module(api LINKS base collector db http_server job model_zip openapi settings signals store tree vault zip_stream)
if(EXISTS ${PROJECT_SOURCE_DIR}/services/joblog)
    target_link_libraries(api PUBLIC joblog)
endif()
target_sources(api INTERFACE $<TARGET_OBJECTS:api>) # or a stand-in of zz_pending.c would keep its handler from being linked
