"""`chimein bench`: a real bot process, driven through stand-ins for the platforms."""
