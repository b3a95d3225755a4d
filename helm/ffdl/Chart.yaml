apiVersion: v2
name: ffdl
description: A platform for training deep-learning models, with its database and object store
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [deep-learning, training, ffdl]
