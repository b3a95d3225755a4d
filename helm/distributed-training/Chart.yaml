apiVersion: v2
name: distributed-training
description: Workers and parameter servers of ffdl's training core, which train one model with no platform
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [deep-learning, training, parameter-server]
