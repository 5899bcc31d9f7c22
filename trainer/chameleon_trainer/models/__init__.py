"""Trees, networks and their export to ONNX."""
