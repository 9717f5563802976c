"""From the files that users give to a stored study or forecast data set."""
