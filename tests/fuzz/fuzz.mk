# make fuzz
