ffdl_module(events LINKS base PkgConfig::isal m)
ffdl_protobuf(events event)
