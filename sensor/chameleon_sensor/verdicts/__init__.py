"""What follows from the owner's verdict on an incident: rules that keep it quiet, and labelled logs to learn from."""
