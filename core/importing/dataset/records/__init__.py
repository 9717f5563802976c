"""Tables that are not a row a region and year: weather, dated series and facts of regions."""
