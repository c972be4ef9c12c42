# What a recipe gains when enough of the conversations that it fits lean one way. It goes when as many lean the other.
- {dimension: autonomy, direction: down, place: first, task: {id: agree-on-plan, description: Show the plan and wait for the user's consent., verification: The user has agreed.}}
- {dimension: caution, direction: up, place: first, task: {id: make-way-back, description: Save the present state so that it can be restored., verification: A copy or a commit exists.}}
- {dimension: openness, direction: up, place: first, task: {id: weigh-options, description: Set out two or three ways to do it., verification: Each has its trade-off named.}}
- {dimension: rigor, direction: up, place: last, task: {id: check-everything, description: Check the result against the request and its edge cases., verification: The checks and their outcomes are listed.}}
- {dimension: directness, direction: up, place: last, task: {id: report-briefly, description: Report the result in a few lines., verification: The report has no preamble.}}
- {dimension: directness, direction: down, place: last, task: {id: explain-choices, description: Explain what was done and why., verification: Each choice has its reason.}}
