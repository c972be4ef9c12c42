# The kinds of work that atoms and skills are filed under. The local analyst picks the nearest description.
coding: Write, fix, test and release program code, or change its database schema.
data: Clean or analyse a spreadsheet, a CSV file, sales figures or other data.
writing: Write or edit an article, an email or a translation.
reports: Prepare a status report, a review or meeting notes.
research: Look up facts and explain how something works.
automation: Set up servers, scripts and recurring processes.
services: Book, order, change or ask about a service for a customer.
ideas: Come up with ideas, plans and designs.
