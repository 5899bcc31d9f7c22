"""The folder that holds a model: its manifest, its files, and the one that ships."""
