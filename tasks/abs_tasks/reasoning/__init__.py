"""Problems with no table, solved in steps of prose, of code or of the Game of 24."""
