"""What the sensor stores and shows: incidents, devices and the owner's rules."""
