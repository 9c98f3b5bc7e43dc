"""One module for each Processing algorithm, named after its id. The provider finds the `ALGORITHM` of each.

A module imports the science inside `run_job`, so that loading the plugin does not load numpy, scipy and shapely.
"""
