name: write-a-document
description: Write a text for a reader.
trigger_patterns: [write, draft, report, email, summar, notes, 写, 总结, 报告]
waves:
  - tasks:
      - id: outline
        description: Settle the reader and the main point.
        depends_on: []
        verification: The point fits in one sentence.
        skills: []
  - tasks:
      - id: draft
        description: Write the text.
        depends_on: [outline]
        verification: Each part serves the main point.
        skills: []
