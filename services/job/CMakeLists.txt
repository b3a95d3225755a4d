ffdl_module(job LINKS base json manifest store PkgConfig::uuid)
