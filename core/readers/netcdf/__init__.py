"""NetCDF files, ISIMIP's and GGCMI's among them."""
