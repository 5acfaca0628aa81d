"""Works out once what the cases of one pipeline have in common."""
