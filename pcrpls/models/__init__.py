"""The functions and classes that users call, in a folder for each family."""
