ffdl_module(openapi LINKS base json yml PkgConfig::sodium)
ffdl_embed(openapi openapi_files openapi.yml)
