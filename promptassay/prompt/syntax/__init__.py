"""Template languages: where their tags and variables stand. Nothing here runs a template."""
