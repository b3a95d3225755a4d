ffdl_module(events LINKS base)
ffdl_protobuf(events event)
