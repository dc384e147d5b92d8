import threading


class Scripted:
    """A generator that says what the test tells it to, and can be held mid-reply."""

    def __init__(self, text="Try turning it off and on."):
        self.text = text
        self.requests = []
        self.go = threading.Event()
        self.go.set()

    def generate(self, requests):
        self.requests += requests
        assert self.go.wait(30)
        if isinstance(self.text, Exception):
            raise self.text
        return [self.text] * len(requests)

    @property
    def questions(self):
        return [request.context[request.focus].text for request in self.requests]
