"""From a request to a posted reply: search, draft, verify, act and post."""
