@load ./device-names
@load ./peer-names
@load ./open-connections
@load ./notices
