- id: promptassay
  name: promptassay check
  description: Finds defects in prompts and their tests. No model is called.
  entry: promptassay check
  language: python
  # A changed tests file or partial concerns a prompt that is not staged, so it checks them all.
  pass_filenames: false
  files: '(?i)\.(prompt|prompty|md|markdown|mdc|txt|j2|jinja2?|ya?ml|jsonl?|[ct]sv|toml|cursorrules)$'
