"""`/chimein`, written once for every platform."""
