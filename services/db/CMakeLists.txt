ffdl_module(db LINKS base deployment job policy quota search PkgConfig::pq)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/*.sql)
ffdl_embed(db migration_files ${migrations})
