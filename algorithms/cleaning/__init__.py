"""Raw geometries and attributes made into the parts of a Scene. Every repair adds a sentence to `notes`."""
