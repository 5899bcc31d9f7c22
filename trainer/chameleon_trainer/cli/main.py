"""The `chameleon-trainer` program."""

from chameleon_sensor.cli.group import Program

main = Program(
    "chameleon-trainer",
    "chameleon_trainer.cli.commands",
    "Train, judge and publish the models that chameleon-sensor runs.",
)
