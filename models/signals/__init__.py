"""Signal control, arrays in and arrays out: the look-ahead, and the DDPG that corrects it."""
