ffdl_module(api LINKS base db http_server job model_zip settings signals store tree vault zip_stream)
