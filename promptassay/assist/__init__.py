"""Help with writing a prompt: completion, hover, definitions, previews and schemas."""
