ffdl_module(results LINKS loop onnx trained)
