"""Discord and Slack on loopback, as far as their real client libraries need. Tests extend them."""
