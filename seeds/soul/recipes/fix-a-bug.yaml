name: fix-a-bug
description: Find the cause of a fault and mend it.
trigger_patterns: [bug, error, fail, crash, broken, debug, fix, 报错, 修复, 调试]
waves:
  - tasks:
      - id: reproduce
        description: Make the fault happen on purpose.
        depends_on: []
        verification: The fault shows each time.
        skills: []
      - id: recent-changes
        description: Look at what changed before it began.
        depends_on: []
        verification: The likely changes are listed.
        skills: []
  - tasks:
      - id: mend
        description: Mend the cause, not the symptom.
        depends_on: [reproduce, recent-changes]
        verification: The fault no longer shows.
        skills: []
