- id: arduo
  name: arduo check
  description: Fails when a document is above its reader's level.
  entry: arduo check --allow-empty
  language: python
  files: (?i)\.(md|markdown|mdx|html?|docx)$
  require_serial: true # it uses every core itself, and loads its models once
