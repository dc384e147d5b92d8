"""What goes wrong with a stand-in's posts."""


class Faulty:
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.attempts = 0
        self.faults = []
        """For the next posts: an HTTP status, or "lost" for the response."""

    def next_fault(self):
        self.attempts += 1
        return self.faults.pop(0) if self.faults else None
