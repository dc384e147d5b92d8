"""Sources at run time: keeping them current, and looking in them."""
