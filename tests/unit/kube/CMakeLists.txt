ffdl_tests(kube LINKS kube_executor)
