"""BD, BVD, FAI, PR, AH, SDBH and RD, in circles and in zones."""
