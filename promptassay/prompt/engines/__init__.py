"""Template engines. A template can loop, so these modules are only run in the sandbox."""
