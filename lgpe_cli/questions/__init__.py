"""One file or folder for each question that lgpe answers."""
