"""How each method is fitted. `catalogue` lists them."""
