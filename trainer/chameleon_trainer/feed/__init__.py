"""From a folder of captures to a labelled, bounded data set."""
