name: build-a-feature
description: Add something new to a project.
trigger_patterns: [add, implement, build, feature, create, 实现, 新增, 开发]
waves:
  - tasks:
      - id: survey
        description: Read the code that the feature touches.
        depends_on: []
        verification: The places to change are known.
        skills: []
  - tasks:
      - id: build
        description: Write the feature in small working steps.
        depends_on: [survey]
        verification: It works when used as a user would.
        skills: []
  - tasks:
      - id: document
        description: Bring the docs up to date.
        depends_on: [build]
        verification: The docs describe what is there now.
        skills: []
