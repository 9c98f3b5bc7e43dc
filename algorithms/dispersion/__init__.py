"""A coarse 3-D wind among the buildings, and the road emissions that it carries. See docs/builtin-model.md."""
