"""The published experiments: the autoencoder detector, the sample-size study and the reproduction."""
