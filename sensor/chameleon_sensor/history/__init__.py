"""What the sensor remembers of each device, in tables of fixed size."""
