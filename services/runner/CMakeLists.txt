ffdl_module(runner LINKS base collector http_client job model_zip process shim store tree PkgConfig::sodium)
ffdl_program(ffdl-runner LINKS runner)
