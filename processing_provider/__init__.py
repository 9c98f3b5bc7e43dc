"""The Processing provider: thin algorithms between QGIS layers and the science."""
