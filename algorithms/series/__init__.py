"""A stand-in for a dispersion model: from an hour's station readings and weather to the whole map."""
