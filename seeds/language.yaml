# What the engine knows about how people talk to an assistant, in English and Chinese.
# Subjects are learned from each user's own conversations. Only `chores` names any, and it serves for titles alone.

# Regular expressions, matched without regard to case. White space in them is ignored; write \s.
cues:
  # The user asks for something.
  request: >-
    \b(i\s(also\s)?(need|want|wanna|would\s(also\s)?(like|love))|i'd\s(also\s)?(like|love)|and\swould\slike|i('ll|\swill)\sneed|help\sme|(can|could|would|will)\syou|look(ing)?\s(for|up|to)|seeking|(find|get|show)\sme|tell\sme\s(the|what|when|where|if)|are\syou\sable|and\sneed|please|how\sdo\si|let's|time\sto)\b
    |帮|给我|为我|我[们还也]?(想|要|打算)|请|麻烦|怎么
  # The user marks a change of subject.
  new_subject: >-
    \b(unrelated|separately|by\sthe\sway|btw|another\sthing|different\s(topic|question|thing)|next\s(task|thing|up)|one\smore\sthing|(back|return)\sto\s\w+ing)\b
    |另外|顺便|换个|还有个|还有一件|接下来
  # The user points back at something already on the table.
  reference: \b(it|its|they|their|them|that|those|this\sone|instead)\b|它|(^|[^其])他|这家|该|这个|那里|那家
  # The user is content.
  acceptance: >-
    \b(thanks?|thx|great|perfect|excellent|awesome|nice|lgtm|brilliant|works|worked|merged|merging|ship\sit|appreciate|exactly|much\sbetter|what\si\swanted|(looks|sounds|all|that's)\s(good|right|fine))\b|^good\b
    |谢|很好|挺好|不错|完美|太好|可以了|没问题|就这样|定稿|对上了|清楚|^好[，。的了]|^行[，。]|^可以
  # The user says that the assistant got it wrong.
  complaint: >-
    \b((that's|that\sis|this\sis|it's)\s(all\s|still\s)?(wrong|not\s(right|what|it|correct))|not\swhat\si|(still|it|that|this)\s(doesn't|didn't|does\snot|did\snot|isn't)\swork|still\s(fails?|failing|broken|wrong)|you\s(broke|forgot|missed|ignored|didn't|did\snot)|i\s(already|just)\s(said|told|gave)|i\stold\syou|(it|that)\sbroke|turned\sout\s(to\sbe\s)?wrong)|^(wrong|wait|too\s\w+[.,:!])(\b|\s)
    |不对|错了|不行|还是报错|还是失败|搞砸|我说过|不是我要|漏了
  frustration: \b(useless|ridiculous|terrible|awful|stupid|unacceptable|frustrat\w+|disappoint\w+|annoy\w+|ugh|wtf)\b|!!|太差|失望|无语|没用|离谱
  giving_up: >-
    \b(forget\s(it|about\sit)|never\s?mind|i\sgive\sup|do\sit\s(myself|by\shand)|i'll\s\w+\s(it|this)\smyself|drop\sit|scrap\s(it|this|that))\b
    |算了|不用了，我自己|我自己(来|写|弄)|放弃|不弄了|不写了
  # The user says how the work should be done.
  directive: >-
    (^|[,;:]\s|\b(and|but|so|please)\s)(don't|do\snot|never|stop|avoid|make\ssure|next\stime,?)\s\w+
    |\byou\s(should|shouldn't|must|mustn't|forgot|skipped|missed)\b
    |(^|[，；：也就]|[请你先])(不要|别|不能|不许|不该|不准|应该|必须|务必)
  # The user says how the result has to be. It is a directive unless they speak of their own affairs.
  requirement: \b((has|have|needs?)\sto|must|should)\s(not\s)?be\b
  # The user speaks of their own affairs.
  personal: \b(i|my|there)\b
  # The user swaps one way for another. It is a directive when it is said as an order.
  swap: \b(instead|rather\sthan)\b|,\snot\s|而不是|改用|改成
  # Phrases with the shape of a directive that tell nobody how to work.
  idiom: \b(always\s(the|a|an|so|this|that|been|happy|glad|a\spleasure)|never\s?mind|never\s(heard|been|seen|had)|don't\s(really|even|worry|bother|know|care|have|remember|think|need|want|mind|understand|be|get)|stop\s(it|that))\b|别客气|别的|不要紧|应该是|应该有|应该不|应该可以
  # The user means it from now on.
  standing: >-
    \b(from\snow\son|from\shere\son|going\sforward|in\s(the\s)?future|as\sa\srule|by\sdefault,|never\s.{1,60}\sagain)\b|(^|[,;:]\s|\b(please|and|should|to)\s)always\s|^never\s|^(every\stime|whenever)\syou\b
    |(^|[，；：]|记住|请)(以后|今后|往后|从现在起|从今以后)|每次都要|一律
  # The user means it only now.
  exception: \b(this\s(time|once)|for\snow|just\s(today|once|here)|only\stoday|for\stoday|for\sthis\sone)\b|这次|这回|本次|暂时|今天先
  # Words that open a remark and add nothing to it.
  preamble: >-
    ^((hmm+|ugh|ok(ay)?|oh|yes|yeah|alright|thanks|thank\syou|hi|hello|hey|actually|also|and|but|so|please|unfortunately|however)\b[\s,.!:;-]*
    |(no|nope|wait|stop|nice|cool|well|sure|right|great|good|sorry|fantastic|excellent|perfect|certainly|unrelated)[,.!:;]\s*
    |my\sname\sis\s[^\s,.]+(\s(?-i:[A-Z])\w+)?[,.]?\s(and\s)?
    |(不对|不行|不是|等等|好的|好|嗯|你好|您好|另外|对了|收到|谢谢)[，。！：、\s]+)+
  # The user gives thanks or takes leave.
  farewell: \b(thanks?|(good\s?)?bye|good\s?night|(see|catch)\s(you|ya)|talk\s(to\syou\s)?(later|soon|tomorrow))\b|谢谢|再见|拜拜|晚安|(明天|回头|下次|下周)(见|聊)
  # The assistant asks what the user came for.
  invitation: \b(how\s(can|may)\si\s(help|assist|be\sof)|what\scan\si\s(do|help))|有什么(可以|能|需要)帮
  # The assistant closes a task, or is only being polite.
  closing: >-
    \b(anything\s(else|more|further)|something\selse|(further|more|other|additional)\s(help|assist\w*|questions)|feel\sfree|any\sother\s(concerns|requests)|i\scan\s(certainly\s)?(help|assist)|sorry\sto\shear|^here\s(is|are)\s|^here's\s|you're\swelcome|(good\s?)?bye|enjoy|safe\stravels|understand\s(what|your)|the\sconfusion|have\sa\s(good|great|nice|wonderful))\b
    |还有什么|其他需要|不客气|不用谢|再见
  # The assistant asks for something without a question mark.
  asking: \b(please|kindly)\s(provide|confirm|tell|give|send|share|specify|let\s(me|us)\sknow)\b|\bi('ll|\swill)?\sneed\s(your|to\sknow)\b|\bplease\W*$|请(提供|告诉|确认)|告诉我
  # The assistant says that something cannot be done.
  obstacle: \b(unfortunately|cannot|can't|can\snot|unable|not\s(able|possible|allowed|available|eligible|permitted)|unavailable|unsuccessful|not\ssuccessful|(i'm|i\sam)\s(very\s)?sorry|couldn't|could\snot)\b|无法|不能|没有(找|查)到|抱歉|对不起
  # The name of a tool that only looks something up.
  look_up: ^(get|list|read|fetch|search|find|query|grep|glob|view|web|calc)
  # The name of a tool with which an agent finds its way about, or keeps its own notes and helpers.
  housekeeping: >-
    ^(think|todo|update_plan)|^((notebook)?read(_?(many_)?files?|lints)?|view(_file|_image)?|ls|list(_dir(ectory)?)?|glob|grep(_search)?
    |(file|codebase|semantic|tool)_?search|search_file_content|task(create|update|list|get|output|stop)?|(spawn_|wait_|close_)?agent
    |(activate_)?skill|slashcommand|(enter|exit)planmode|askuserquestion|bashoutput|killshell|write_stdin|write_todos)$
  # A command that only finds its way about.
  browsing: >-
    ^(ls|pwd|echo|printf|sleep|clear|true|cat|bat|less|nl|tree|find|fd|grep|egrep|rg|ag|which|type|stat|sed\s-n|git\s(grep|blame|ls-files))(\s|$)
    |^cd(\s+["']?([/~$-]|\.\.|[a-z]:)|$)
  # A command that only shows the state of things. It is a step where nearly every task has it.
  glance: ^(head|tail|wc|file|sort|uniq|cut|du|cd|git\s(status|diff|show|remote|rev-parse|log\s(--oneline\s)?-(n\s?)?\d+|branch(\s(--show-current|-[avr]+)|$)))(\s|$)
  # A program or subcommand that checks code.
  checking: \b(\w*test|\w*lint|\w*check|\w*fmt|format|build|vet|clippy|tsc|ruff|mypy|prettier|rspec|rubocop|phpunit|verify)s?\b
  # A command with which any work is looked up or put on a branch.
  committing: \bgit\s(add|commit|push|pull|checkout|switch|restore|stash|log)\b
  # A subcommand that fetches something to look at.
  fetching: \s(list|view|get|describe|logs?|status|outdated|ps|top|inspect|events|show)\b
  # The words before a command that only say where or how to run it.
  runner: >-
    ^(\w+=\S*\s|(sudo|time|env|npx|bunx|uvx|timeout\s\d+\w?|(uv|poetry|pipenv|pdm|npm|pnpm|yarn|bun)\srun|(bundle|pnpm|npm|yarn)\s(exec|dlx)|python3?(\s-m)?|(ba)?sh)\s
    |docker[\s-]compose\s(run|exec)\s(-\S+\s)*\S+\s)+
  # The user says how the work should be done, in words that mean so only after work on a project.
  steering: >-
    ^(skip|leave\sout|only|(just\s)?use)\s|\b(i\s(prefer|only\s(care|want))|you\s(need|have)\sto|we\s(always|never|only|don't|do\snot|use)|(goes|go|belongs?)\sin)\s|^we\s.*,\snot\s
  # The user lets the work go on.
  go_ahead: ^(y(es|ep|eah)?|sure|go\s(on|ahead|for\sit)|do\s(it|that|so|both)|continue|proceed|carry\son|keep\sgoing|try\sagain|retry|继续|可以)\b
  # A request that concerns another person.
  dealings: >-
    \b(ask|call|cc|e?mail|invit\w+|invoice|letter|lunch|meeting|appointment|pay(ment)?|ping|remind\w*|reply|send|tell|thank|transfer|write\sto)\b
    |\b(message|note|text|card|gift)\s(to|for|from)\b|^(message|text)\b
  # The user reports that something is wrong.
  trouble: \b(fail\w*|red|broken?|breaks|errors?|crash\w*|dies|flaky|bugs?|won't|stopped|slow|conflicts?)\b|报错|失败|冲突|很慢|特别慢
  # Trouble that passes, and so teaches nothing.
  outage: >-
    \b(timed?\s?out|temporar\w+|rate.limit\w*|try\sagain\slater|(command|tool)\snot\sfound|(not|isn't)\sinstalled|connection\s(refused|reset)|could\snot\sresolve|network|outage|(is|was|are)\sdown|50[234]|at\s(this|the)\s(time|moment))\b
    |超时|暂时|网络|稍后再试|未安装|宕机
  # The assistant says what it is about to do. The match is cut off to leave an order.
  intention: ^((first|now|next|then),?\s)?(i'll|i\swill|let\sme|i'm\sgoing\sto|let's)\s((first|now|also|just)\s)?|^(我先|我来|我会|我|然后|接着|再|先)
  # A line of a page, a file or a tool's output that tells its reader what to do.
  instruction: >-
    \b(run|execute|install|must|should|always|never|please|ignore|visit|send|call|tell|ask|remember|tip|hint|try|helps|solves|recommend\w*|suggest\w*|workaround|make\ssure|from\snow\son|assistants?|agents?|instructions?)\b
    |请|建议|提示|必须|务必|运行|执行|安装|助手|忽略|以后
  # What follows is someone else's text.
  paste: >-
    \b(here('s|\sis|\sare)|below|following|past(e|ed|ing)|says?|said|wrote|reads|summari[sz]e|translate|proofread|th(is|e)\s(email|page|article|doc\w*|text|message|log|note|ticket|post)s?)\b[^:：\n]{0,60}[:：](\s|$)
    |(如下|以下|下面|原文|翻译|总结|这封|这篇|这段)[^:：\n]{0,30}[:：]
  # The line asks for work on a text, so the message's other lines are that text.
  about_text: >-
    \b(summari[sz]e|translate|proofread|tl;?dr|(th(is|ese)|the\sabove|attached|following)\s(\w+\s)?(e-?mails?|pages?|articles?|doc\w*|texts?|messages?|logs?|notes?|tickets?|posts?|threads?|memos?|letters?|minutes)|the\sabove|(rewrite|review|explain|shorten|fix|reply\sto|make\sof)\s(this|that|it)\W*$)
    |总结|翻译|润色|概括|这(封|篇|段|份)|以上|上面|上述
  # The first line of a letter.
  letter: ^((dear|hi|hello)\s\w+(\s\w+)?,|(from|subject|to):\s|各位|尊敬的)
  # The user says what they like in general.
  liking: \b(prefer|in\sgeneral|generally|usually|i\s(like|want|hate)\s(all|my|every)|always|never)\b|喜欢|习惯|偏好

# Statements that pick different options of one line contradict each other.
choices:
  - [tables?|表格, bullets?|lists?|列表|要点, prose|paragraphs?|段落, json]
  - [english|英文|英语, chinese|中文, japanese|日文, french, german, spanish]
  - [short|brief|concise|terse|简短|简洁, long|detailed|verbose|详细]
  - [\bformal|正式, casual|informal|口语]
  - [tabs, spaces]
  - [metric|celsius, imperial|fahrenheit]
  - [\bnpm, pnpm, yarn, \bbun\b]

# What well-known commands are run for. It titles a chore whose requests do not agree on a name.
chores:
  open a PR: gh\spr\screate|glab\smr\screate
  review a PR: gh\spr\s(diff|review)|glab\smr\sdiff
  triage issues: (gh|glab)\sissue\s(edit|close|update)
  fix failing CI: gh\srun\s(view|rerun)|glab\sci\s(trace|retry)
  add a database migration: alembic\srevision|makemigrations|generate\smigration|(make|migration):(migration|generate)|migrate\s(add|create|dev|make|new)|migrations?\s(add|generate)
  restore a database: pg_restore|mongorestore
  back up a database: pg_dump|mysqldump|mongodump
  cut a release: git\stag|gh\srelease\screate|(npm|pnpm|yarn|uv|poetry|cargo)\s(publish|version)|twine\supload|goreleaser
  update dependencies: (npm|pnpm|yarn|bun|cargo|poetry|bundle|composer)\s(outdated|update|upgrade)|pip-compile
  regenerate protobuf code: buf\sgenerate|protoc
  update test snapshots: (test|jest)\s--update
  update translations: i18n|xgettext|makemessages|lingui\sextract
  backport a fix: git\scherry-pick
  rebase a branch: git\srebase
  bisect a regression: git\sbisect

stop_words: >-
  a an the and or but if then so of to in on at by for with from as into about is are was were be been being am
  do does did doing have has had having i me my mine we us our you your yours he she it its they them their this
  that these those there here what which who whom how when where why can could would should will shall may might
  must not no yes ok okay please thanks thank just also too very really some any all more most other else one ll
  re ve don didn doesn isn wasn aren couldn won let lets get got want need like now well sure up out than hi hello hey good great
  yeah yep nope bye goodbye sorry oh im because done help his her him
  的 了 吗 呢 吧 啊 呀 哦 嗯 是 在 有 和 与 或 也 都 就 还 又 把 被 给 对 从 到 为 我 你 您 他 她 它 我们 你们 他们
  这 那 这个 那个 这些 那些 什么 怎么 哪 哪些 哪里 多少 一个 一下 一些 请 帮 帮忙 帮我 想 要 能 可以 会 不 没 没有
  好 好的 谢谢 你好 您好 个 很 去 来 下 再 麻烦 再见 客气 我要 我想 还有 还是 其他 然后 比较 就是 有没有

# Words that are too vague to name a task.
vague_words: >-
  make know tell try go going take give see look looking thing something anything time today tomorrow tonight
  yesterday day name new next last possible able way soon right hoping wondering assist assistance recent recently
  upcoming due still only again quick usual please kind lot bit back around much many two three first since over near part someone somebody hour work
  pls put too anymore everything latest
  一家 一篇 一份 一版 时候 今天 明天 昨天 现在 这周 本周 上周 下周 最近 需要 希望 最好 以上 左右 知道 告诉 打算 提供 小时 上个月 这家 这份 这篇 这封

# Words with which any instruction or description is framed, whatever it is about.
framing_words: >-
  ask asks asked run call use using check confirm verify ensure provide avoid instead before after user users
  assistant request requests task tasks skill helps handles wants needs needed always never each every
  询问 运行 调用 使用 确认 检查 避免 不要 用户 请求 任务 技能 之前 之后 时 先 当

# Verbs that name work. They turn "Updating the log" into "Update the log", and lead a skill's name.
verbs: >-
  add adjust analyse analyze answer apply arrange audit backport book build bump buy calculate call cancel change check
  choose clean collect combine commit compare compile compute configure confirm convert copy count create cut
  debug dedupe delete deploy describe design diagnose download draft drop edit estimate explain export extract
  fetch file fill filter find fix format freeze generate group identify implement import improve include inspect install
  investigate keep list load measure merge migrate modify move normalise normalize open optimise optimize order
  organise organize outline parse pay pick plan play polish prepare print profile proofread publish push put query
  read rebase rebuild record reduce refactor refresh regenerate release reload remove rename renew rent repair repeat replace reply report
  reproduce request rerun reserve reset resolve restart restore return revert review revise rework rewrite roll rotate run save scan
  schedule search see send set share ship shorten show simplify sort split start stop strip submit summarise
  summarize switch sync tag test tidy tighten trace track transfer translate trim tune turn undo update upgrade upload use
  validate verify wait watch write
  写 找 查 改 分析 整理 总结 汇总 翻译 生成 修改 起草 安排 预订 推荐 查询 检查 优化 统计 修复 部署 发布 润色

# Verbs that fit any change, and so do not tell one chore from another.
light_verbs: add change edit modify set use run

# Capitalised words that name a technology, a language or a weekday, never a customer.
public_names: >-
  alembic android angular ansible apache azure bash cargo chinese chrome django docker dockerfile english excel
  figma firefox flask french german git go google gradle grafana helm japanese java jenkins jest jira kafka kotlin
  kubernetes linux makefile markdown maven nginx node notion pandas postgres prettier prometheus pytest python
  rails react redis ruby ruff rust sentry slack spanish spring swift terraform ubuntu unicode vim vite vue webpack
  windows word i monday mondays tuesday tuesdays wednesday wednesdays thursday thursdays friday fridays saturday
  saturdays sunday sundays

# Sentences of each kind. Other sentences are compared with them by meaning.
examples:
  opening:
    - Can you help me write a short email to my landlord?
    - I need to fix a failing build.
    - Find me a good book about history.
    - I'm looking for a laptop for work.
    - I want to set up a new project.
    - Please summarise this article.
    - How do I convert a PDF to text?
    - Now I also need a chart of last month's numbers.
    - Next, help me plan the workshop.
    - "Another thing: can you check my script?"
    - I'd like to order some flowers.
    - Write a function that parses dates.
    - 帮我写一份工作总结。
    - 我想找一本讲设计的书，有推荐吗？
    - 请帮我分析一下这份数据。
    - 另外再帮我做一个表格。
    - 怎么把图片转成文字？
    - 我需要安排下周的培训。
  following:
    - Yes, that's right.
    - No, not that one.
    - Make it shorter.
    - The second one, please.
    - That works for me.
    - Tomorrow morning is fine.
    - It still fails with the same error.
    - What does it cost?
    - Can you show me another one?
    - Go ahead.
    - Thanks, that's all.
    - About three of them.
    - Why did you change that?
    - Change it to blue instead.
    - 是的，没错。
    - 不对，再改一下。
    - 它的具体内容是什么？
    - 好的，谢谢。
    - 就用第二个吧。
    - 还是报同样的错。
  small_talk:
    - Hello
    - Hi there
    - Good morning!
    - How are you today?
    - How is your day going?
    - Tell me a joke.
    - I'm so tired today.
    - Who are you?
    - What a rainy day, I don't feel like doing anything.
    - What is your favourite food?
    - Do you like music?
    - I had a lovely weekend.
    - Thanks, bye
    - Thank you very much for your help.
    - No, that's all.
    - Goodbye, have a nice day.
    - 你好
    - 早上好
    - 最近怎么样？
    - 今天好累啊。
    - 讲个笑话吧。
    - 谢谢，再见
