"""Who said what to whom, in one vocabulary for every platform."""
