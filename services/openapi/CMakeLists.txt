ffdl_module(openapi LINKS base json yml PkgConfig::sodium)
ffdl_embed(openapi openapi_anchors anchors.yml)

# In the order of the page at /docs.
set(subjects common jobs sweeps logs results webhooks serving
             data queue users about)
list(TRANSFORM subjects REPLACE ".+" "subjects/\\0.yml")
ffdl_embed(openapi openapi_subjects ${subjects})
