"""Real servers for the tests, and a proxy that makes them misbehave."""
