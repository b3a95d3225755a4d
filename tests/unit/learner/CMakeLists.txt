ffdl_tests(learner LINKS train)
