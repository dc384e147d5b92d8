"""Documents, websites, pins and saved answers: keeping them indexed, and searching them."""
