ffdl_module(api LINKS base collector db http_server job joblog model_zip openapi settings signals store tree vault webhook zip_stream)
