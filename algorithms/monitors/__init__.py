"""From readings at monitoring sites to a model."""
