"""An intrusion sensor for IoT networks."""

import os

# onnxruntime reports to its maker unless told otherwise before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
