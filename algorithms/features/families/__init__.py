"""One module for each family of features. The registry finds the `FAMILY` of every module here."""
