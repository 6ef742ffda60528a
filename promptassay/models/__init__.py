"""One interface over several back ends. Cache, retries and caps wrap them all, once."""
