name: airform
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python =3.12
  - qgis =3.44
  # An older sqlite breaks `import qgis.core`.
  - sqlite >=3.51
  - numpy
  - scipy
  - shapely >=2
  - matplotlib-base
  - scikit-learn
  - lightgbm
  - rasterio
  - pytest
  - hypothesis
  - ruff
  - mypy
  - bandit
  - hatchling
  - distributed
  - pip
  - pip:
      - pytest-qgis
      - qgis-stubs
      # Only its type stubs are read, to check our Qt names.
      - PyQt6
