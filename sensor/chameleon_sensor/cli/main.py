"""The `chameleon-sensor` program."""

import os

from chameleon_sensor.cli.group import Program

# The sensor multiplies no matrices in numpy, whose idle threads would cost start-up time and memory.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

main = Program(
    "chameleon-sensor",
    "chameleon_sensor.cli.commands",
    "Find compromised devices in Zeek's conn.log.",
)
