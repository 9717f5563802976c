"""What Stook's data is, in memory: blocks of simulations, variables, units, panels and regions."""
