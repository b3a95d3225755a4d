ffdl_module(api LINKS base collector db http_server job joblog model_zip openapi settings signals store tree vault webhook zip_stream)
target_sources(api INTERFACE $<TARGET_OBJECTS:api>) # or a stand-in of zz_pending.c would keep its handler from being linked
