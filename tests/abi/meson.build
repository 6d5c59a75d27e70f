# The checks that keep the ABI what it is.
