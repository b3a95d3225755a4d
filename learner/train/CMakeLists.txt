ffdl_module(train LINKS capacity compile cpu feed formats gpu model verify)
