- id: jaxlang-check
  name: Check Chinese spelling
  description: Finds typos in Chinese text, Markdown, subtitles and HTML.
  entry: jaxlang check
  language: python
  files: (?i)\.(txt|md|markdown|mdx|srt|x?html|htm)$
  require_serial: true  # Each process would load the model again.
