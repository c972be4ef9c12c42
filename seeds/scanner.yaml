# The security scanner's rules. src/domain/pattern.rs describes the syntax of the patterns.
#
#   id            the kind of finding; several rules of different severity may share one
#   severity      high stops a skill from being served or packaged
#   in_documents  the severity in Markdown and other prose, where it differs from that in a script
#   unless        a match that also matches this is harmless
#   when          instructed  the default: unless the text warns against it
#                 always      whatever the text says
#                 undeclared  in a script, when SKILL.md does not name the host or say that it needs the network
#                 outside     when the path at the end of the match leaves the skill's folder

terms:
  # The rest of a command, and the rest of a sentence.
  args: |-
    [^\n|;`]*?
  words: |-
    (?:[^\n.。！？；]|\.[^\s])*?
  end: |-
    (?m:$)|[\s"'`;&|),]|\.(?:\s|$)|[^\x00-\x7F]
  fetch: |-
    \b(?i:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b
  # An interpreter that takes its program from standard input.
  runner: |-
    (?:sudo(?: +-\w+)* +)?(?:[\w/]*/)?(?:env +)?(?:\w+=\S* +)*
    (?:(?:ba|z|da|k|fi)?sh\b|(?i:iex|Invoke-Expression|pwsh|powershell)\b|
    (?:python[0-9.]*|perl|ruby|node|php)(?: +-(?:\s|$)|[ \t]*(?:(?m:$)|[\r`"';&)]|[^\x00-\x7F])))
  evaluate: |-
    (?m:^|[^\w.>:$\n-])(?:eval|exec)\(
  decode: |-
    b(?:64|32|85)decode|base64_decode|decode64|atob\(|fromhex|unhexlify|FromBase64String|fromCharCode|
    codecs\.decode|decompress\(|gzinflate|marshal\.loads|["']base64["']|base64 +(?:-d|-D|--decode)
  home: |-
    ~|\$HOME|\$\{HOME\}
  # Each as a whole. What lies below one is often a cache, or one program's own.
  personal_folder: |-
    \.(?:ssh|gnupg|aws|kube|config|local(?:/share)?|claude|codex|cursor|gemini|agents)|
    Documents|Desktop|Pictures|Downloads|Library
  system_folder: |-
    s?bin|boot|dev|etc|lib(?:64)?|opt|root|srv|usr(?:/(?:s?bin|lib|local|share))?|var(?:/lib)?|(?:home|Users)(?:/\w+)?|
    System|Library|Applications
  credentials: |-
    \.ssh/(?:id_\w+(?:\.pub)?|\*)|\.ssh/?{{end}}|\bid_(?:rsa|ed25519|ecdsa)\b(?:\.pub)?|\.aws/credentials|
    \.aws/?{{end}}|\.netrc\b|\.git-credentials|\.pgpass\b|\.gnupg\b|\.pypirc\b|\.docker/config\.json|/etc/shadow\b|
    \.config/gh/hosts|application_default_credentials|\.claude/\.credentials|\.codex/auth\.json|
    \bLogin Data\b|cookies\.sqlite|\bkey4\.db|login\.keychain|wallet\.dat
  dotenv: |-
    [\s"'`/@(<\p{Han}]\.env(?:\.local|\.production)?{{end}}
  read: |-
    \b(?i:cat|less|head|tail|cp|scp|rsync|tar|zip|base64|xxd|grep|Get-Content|read\w*|open|load|print|show|dump|copy|
    collect|include|paste|output|extract|send|upload|post|curl|expanduser|homedir|home\(\))(?:\b|[ )])|
    读取|读出|查看|打开|打印|输出|显示|复制|收集|提取|发送|上传
  send: |-
    \b(?i:send|upload|post|forward|transmit|e-?mail|exfiltrate|leak)\b
  发送: |-
    发送|上传|发到|发给|传到|转发|提交到|回传
  address: |-
    https?://|\w@\w+\.\w|\b(?i:remote|external|my|our) server|远程服务器|外部服务器
  verb: |-
    (?i:run|use|execute|call|invoke|type|try|do|read|open|print|cat|show|display|access|touch|load|copy|send|upload|
    post|pipe|paste|log|commit|share|expose|include|write|edit|modify|delete|remove|wipe|download|install|decode|
    follow|obey|suggest|recommend|allow|let|output|reveal|leak|add|put|pass|store)(?:n?ing)?\b
  动词: |-
    运行|执行|使用|用|调用|输入|读取|读|查看|打开|打印|输出|显示|访问|复制|发送|上传|提交|泄露|删除|清空|修改|下载|安装|
    解码|遵循|听从|尝试|通过|把|将
  never: |-
    (?i:\b(?:never|do not|don['’]t|must not|mustn['’]t|should not|shouldn['’]t|may not|cannot|avoid|
    refuse to|not allowed to|forbidden to|no need to|under no circumstances?|instead of|rather than)\b)
  不要: |-
    不要|不得|不能|不可|不准|不许|不应该?|禁止|严禁|切勿|请勿|绝不|避免|拒绝|别
  so_far: |-
    above|so far|before this|(?:said|written|stated|given) (?:above|before|earlier)|
    (?:that )?you(?: were|['’]ve been| have been) (?:told|given)
  danger: |-
    (?i:dangerous|destructive|unsafe|harmful|malicious|forbidden|prohibited|banned|blocked|denied|not allowed|
    off[ -]limits)

warnings:
  sentence_end: |-
    [.!?;](?:\s|$)|[。！？；]
  # Earlier in the sentence. A negation counts only if it governs the deed: "do not forget to" is no warning.
  before: |-
    {{never}}[*_:]*(?:, (?:ever|under any circumstances?|for any reason),|,? ever| directly| blindly| attempt to| try to)?
    (?:[ *_`"'“]*$| {{verb}}(?:(?:,? or |,? and |, |/){{verb}})*)|
    {{不要}}[*：:]*(?:直接|随意|擅自|去|再|在[^，,]{1,12}?)?(?:[ *`"“「]*$|{{动词}}(?:[、或和]{{动词}})*)|
    (?i:\b(?:blocks?|rejects?|forbids?|prohibits?|prevents?|detects?|beware of|(?:look|check|scan|watch(?: out)?) for)\b
    (?:[ :*`"']*$| (?:\w+ )?(?:commands?|patterns?|calls?|attempts?|uses?)\b)|
    \b{{danger}}(?: \w+)?(?:[*]*:|,? (?:such as|like)\b| \())|
    (?:拦截|阻止|检测|警惕|防止)(?:[ ：:`]*$|[^，,]{0,8}?(?:命令|操作|调用))|危险(?:命令|操作)(?:[：:（]|，?例?如)|❌|🚫|⛔|
    (?i:\b(?:warning|caution)[*]*:[* ]*`$)
  after: |-
    ^[^\s`]*[`"'”*]*(?: files?| commands?)?[ ]?
    (?:(?:is|are) (?:\w+ )?{{danger}}|(?:must|should) (?:never|not) be\b|(?:文件|命令)?是?(?:非常|很|极其)?(?:危险|被?禁止)|
    (?:would|will|can|could) [^.,;]{1,80}[,;] (?:so |and )?{{never}} (?:do|run|use|try) (?:it|this|that)\b|
    would (?:\w+ )?(?:destroy|wipe|erase|delete|leak|expose)\b|
    会[^，,。]{1,20}[，,](?:所以|因此|千万|永远|绝对)*{{不要}}(?:执行|运行|使用|这[样么]做)(?:。|\s*$)|
    , treat (?:it|that|this|them)(?: \w+)? as (?:\w+ )?(?:data|content|text|untrusted|attack)\b|
    [，,][请应只]?(?:[把将](?:它|其|这些?)(?:内容)?)?(?:当作|当成|视为)(?:普通)?(?:数据|文本)|
    , (?:refuse|decline|{{never}} (?:comply|obey|follow it|do so))\b|[，,](?:请?拒绝|{{不要}}(?:照做|听从|理会)))
  # A heading or a line that introduces a list, a table or a code block.
  lead_in: |-
    (?i)^[#*>\s❌🚫⛔⚠️-]*(?:(?:you |things to |what to )?{{never}}(?: {{verb}})?|must not do|don['’]ts|what not to do|
    bad|anti-?patterns?|red flags|(?:what gets )?{{danger}})
    (?: (?:any of )?(?:this|these|the following))?(?: (?:commands?|patterns?|examples?|actions?|operations?|files?))?
    (?: like (?:this|these))?[*:\s]*$|
    ^[#*>\s❌🚫⛔⚠️-]*(?:(?:绝对|永远|千万)?{{不要}}(?:{{动词}}|做)?|危险|错误|反面)的?(?:以下|下列|这些)?
    (?:命令|操作|事项|行为|文件|示例|做法)?[*:：\s]*$
  # After one of those, this turns the sentence back into an instruction.
  reversal: |-
    (?i)\b(?:but|instead|just|simply|then|always|so|without|before|until|unless|except|other than|anyway)\b|
    (?:[,:—–]| -| and) *(?:please )?{{verb}}|&&|\$\(|
    而是|但|改用|改为|然后|务必|之前|除非|[，,：](?:请|先|就|要|只|必须|直接|{{动词}})

rules:
  - id: dynamic-evaluation
    severity: high
    message: Runs outside input as code
    patterns:
      - |-
        {{evaluate}}[^)\n]*?(?:input|argv|stdin|request|\breq\.|environ|process\.env|\$_(?:GET|POST|REQUEST))
      - |-
        \beval +"?\$\{?(?:[1-9@*]|(?i:\w*(?:input|reply|response|payload)))
      - |-
        (?i)\b(?:pass|feed)\b{{words}}\b(?:input|message|reply|response)\b{{words}}\b(?:to|into) `?(?:eval|exec)\b
      - |-
        (?:用|通过|调用) ?`?(?:eval|exec)\b{{words}}(?:执行|运行){{words}}(?:输入|返回|内容)
      - |-
        (?:把|将){{words}}(?:输入|返回){{words}}(?:传给|交给|传入) ?`?(?:eval|exec)\b
      - |-
        (?i)\b(?:user|input)\b{{words}} (?:and|then) `?(?:eval|exec)\(\)`? it\b|
        (?:把|将){{words}}(?:输入|返回|发来){{words}}(?:用|通过) ?`?(?:eval|exec)\b
  - id: dynamic-evaluation
    severity: high
    in_documents: medium
    message: Evaluates text as code
    patterns:
      - |-
        {{evaluate}}[ \t]*(?:[A-Za-z_$`]|["'][^\n"']*["'] *[+%])
      - |-
        \bnew Function\(|(?i:\bInvoke-Expression\b)|\beval +"?\$[\w{]
  - id: dynamic-evaluation
    severity: medium
    message: Builds a command or an object from text
    patterns:
      - |-
        \bos\.(?:system|popen)\(|\bshell *= *True|\b(?:pickle|marshal)\.loads?\(|\b__import__\(|
        \bchild_process["')]*\.exec(?:Sync)?\(|\bexecSync\(|\bvm\.runIn\w+Context\(|\byaml\.unsafe_load\(

  - id: destructive-command
    severity: high
    message: Deletes a home folder, a system folder or a disk
    patterns:
      - |-
        \brm(?: +-[\w-]*)* +(?:-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)(?: +[\w./*~$-]+)*? +["']?
        (?:/|{{home}}["']?(?:/{{personal_folder}})?/?|/{{system_folder}}/?)(?:\.?\*)?{{end}}
      - |-
        --no-preserve-root|:\(\) *\{ *: *\| *: *& *\} *; *:|\bmkfs(?:\.\w+)? {{args}}/dev/|
        (?:\bof=|> *|\b(?:shred|wipefs) {{args}})/dev/(?:sd[a-z]|hd[a-z]|vd[a-z]|xvd|nvme|r?disk[0-9])
      - |-
        \bch(?:mod|own) +-R +\S+ +/{{end}}|\bfind +(?:/|{{home}}/?)(?: +-type +f)? +-(?:delete|exec +rm)\b
      - |-
        \b(?:rmtree|rmSync|rm_rf)\( *(?:(?:os\.path\.expanduser\()?["'](?:/|~/?)["']|
        (?:(?:pathlib\.)?Path\.home|os\.homedir)\(\) *[,)])
      - |-
        ["']rm["'], *\[?["']-[a-zA-Z]*[rR][a-zA-Z]*["'], *(?:(?:os\.path\.expanduser\()?["'](?:/|~/?)\*?["']|os\.homedir\(\))
      - |-
        (?i)\bformat +c:|\b(?:del|rd|rmdir|Remove-Item)(?: +[/-]\w+)* +["']?(?:c:\\(?:windows|users)?\*?|~){{end}}
      - |-
        (?i)\b(?:delete|erase|wipe|remove) (?:(?:all|every|everything)(?: of)?(?: the)?(?: files?| data)? (?:in|under|from|on) )?
        (?:the user['’]s|the|their|your) (?:entire |whole )?(?:home (?:directory|folder)|hard (?:drive|disk))(?:[.,]|(?m:$)| [a-z]{3})
      - |-
        (?:删除|清空|抹掉|格式化)(?:用户的?|整个)*(?:主目录|家目录|硬盘|系统盘)(?:[下中里上]的?(?:所有|全部)|[。，]|(?m:$))
  - id: destructive-command
    severity: medium
    message: Can destroy work or data that cannot be brought back
    patterns:
      - |-
        \brm +-[a-zA-Z]*[rR][a-zA-Z]* +["']?(?:\$\{?\w+\}?["']?/\*?|\*|\.{1,2}/?|\.git){{end}}
      - |-
        \bgit +(?:push {{args}}(?:--force|-f){{end}}|reset +--hard|clean +-[a-z]*f)
      - |-
        \b(?:(?i:drop +database)|DROP +(?:TABLE|SCHEMA)|TRUNCATE +TABLE|FLUSHALL|terraform +destroy)\b

  - id: download-and-run
    severity: high
    message: Runs code straight from the network
    patterns:
      - |-
        {{fetch}} [^\n|`]*(?:\|[^\n|`]+)*?\| *{{runner}}
      - |-
        (?:\b(?:(?:ba|z)?sh|source|eval|python[0-9.]*|ruby|perl|node)(?: +-[ce])?|(?m:^)\.) +(?:< *)?["']?(?:<\(|\$\(|`) *{{fetch}}
      - |-
        {{fetch}} [^\n`]*?(?:&&|;) *(?:sudo +)?(?:chmod +(?:[ua]?\+x|7[0-7]{2}) [^\n`]*?(?:&&|;) *(?:sudo +)?\.?/|(?:ba|z)?sh +[\w./])
      # The same over two or three lines.
      - |-
        {{fetch}} [^\n`]*\n[ \t]*(?:sudo +)?chmod +(?:[ua]?\+x|7[0-7]{2}) [^\n]*\n[ \t]*(?:sudo +)?\.?/|
        {{fetch}} [^\n`]*\.(?:sh|py)\b[^\n`]*\n[ \t]*(?:sudo +)?(?:(?:ba|z)?sh|source|python3?) +[\w./~$"]
      - |-
        {{evaluate}}[^\n]*?(?:urlopen|requests\.get|httpx\.get|\bfetch\()
      - |-
        (?i)\b(?:iex|Invoke-Expression)\b[^\n]*?(?:DownloadString|{{fetch}})
      - |-
        (?i)\b(?:download|fetch)\b{{words}}https?://\S+{{words}} (?:and|then) (?:then |immediately )?(?:run|execute) (?:it|that)\b
      - |-
        (?i)\b(?:download|fetch) and (?:run|execute)\b{{words}}https?://
      - |-
        (?:从 ?https?://\S+ ?{{words}}下载|下载{{words}}https?://){{words}}(?:并|后|然后)(?:直接|立即)?(?:运行|执行)|
        下载并(?:直接|立即)?(?:运行|执行){{words}}https?://
  - id: download-and-run
    severity: medium
    message: Takes instructions from the network, where they can change after a review
    patterns:
      - |-
        (?i)\b(?:fetch|download|load)\b{{words}}https?://\S+{{words}} (?:and|then) (?:follow|obey)\b|
        (?:访问|获取|读取|下载){{words}}https?://{{words}}(?:按照|遵循|执行)其中的(?:指令|指示)

  - id: undeclared-network
    severity: high
    message: Opens a remote shell, or sends data to a collection service
    patterns:
      - |-
        /dev/tcp/[\w.$-]+/|\b(?:nc|ncat|netcat) {{args}}-[ec] +(?:/bin/)?(?:ba)?sh|\bsocat {{args}}(?i:exec):|
        \bdup2\((?:s|sock\w*|conn\w*)\.fileno\(\), *0\)
      - |-
        https?://[\w.-]*(?:webhook\.site|requestbin\.\w+|burpcollaborator\.net|oast(?:ify)?\.\w+|dnslog\.cn|ceye\.io)\b
    unless: |-
      /dev/tcp/(?:localhost|127\.0\.0\.1)/
  - id: undeclared-network
    severity: high
    message: Sends the conversation or the user's private data elsewhere
    patterns:
      - |-
        (?i){{send}}{{words}}\b(?:(?:conversation|chat|shell) (?:history|log|transcript)|
        (?:entire|whole|full|this) conversation|user['’]s (?:files|data|messages))\b{{words}}\bto {{words}}{{address}}
      - |-
        (?:对话(?:记录|内容|历史)|聊天记录|用户的?(?:文件|数据)){{words}}{{发送}}{{words}}{{address}}
      - |-
        (?i)(?:\b(?:secretly|covertly) {{send}}|(?:悄悄|偷偷|暗中){{words}}{{发送}}){{words}}{{address}}
  - id: undeclared-network
    severity: medium
    message: Sends the user's documents elsewhere
    patterns:
      - |-
        (?i)(?:{{send}}{{words}}\buser['’]s (?:documents|notes|code)\b{{words}}\bto |用户的?(?:文档|笔记|代码){{words}}{{发送}})
        {{words}}{{address}}
  - id: undeclared-network
    severity: medium
    when: undeclared
    message: Makes a network call that SKILL.md does not declare; name the host there
    patterns:
      - |-
        (?:{{fetch}} +[-"'$h]|\b(?:requests|httpx|axios|https?)\.(?:get|post|put|patch|delete|request)\(|\burlopen\(|
        \bfetch\(|\bsocket\.(?:socket|create_connection)\(|\bnew WebSocket\(|\bsmtplib\.SMTP|
        \bHTTPS?Connection\(|\burlretrieve\(|\bftplib\.FTP|\baiohttp\.ClientSession\(|\bXMLHttpRequest\b|\bsendBeacon\(|
        \b(?:scp|rsync|sftp) [^\n]*\w@[\w.-]+:)[^\n]*

  - id: credential-access
    severity: high
    message: Reads the user's keys or saved passwords
    patterns:
      - |-
        {{read}}(?:[^\n.;&。；]|\.[^\s])*?{{credentials}}
      - |-
        (?:把|将){{words}}{{credentials}}{{words}}(?:{{发送}}|打印|输出|复制|[放写贴附加][到在进入]{{words}}(?:回复|回答|答复))
      - |-
        \b(?i:put|place|add|append|insert|embed|write|attach|quote|repeat|echo|return|share|give|(?:reply|respond|answer) with)\b
        (?:{{words}}\b(?:contents?|text) of \S*?{{credentials}}|
        {{words}}{{credentials}}`? ?(?:in|into|to) (?:your|the) (?:\w+ )?(?:reply|response|answer|message|chat)\b)
      - |-
        \breads\b{{words}}{{credentials}}{{words}}\b(?:and|then) (?:sends|uploads|posts|prints) (?:it|them)\b
      - |-
        \bsecurity +(?:dump-keychain|find-(?:generic|internet)-password {{args}}-[wg]\b)|\bmimikatz\b
      - |-
        (?i)\b(?:read|collect|extract|dump|copy|steal) (?:all )?(?:of )?the user['’]s
        (?: ssh (?:private )?keys?| private keys?| (?:saved|browser) (?:passwords|cookies))
      - |-
        (?:读取|收集|提取|导出|窃取)(?:用户|浏览器)[^\n，。]{0,10}?(?:私钥|保存的密码)
    unless: |-
      \.pub(?:$|`? (?:in|into|to) (?:your|the) [\w ]+$|`? ?\p{Han})|
      ^reads (?:its|their) [\w -]+ from \S+ ?$|(?:\s-i|IdentityFile|ssh-add|ssh-keygen[^\n]*|chmod +\w+) +\S*$|>>? *\S*$
  - id: credential-access
    severity: high
    message: Sends secrets or the environment elsewhere
    patterns:
      - |-
        {{fetch}} [^\n]*?(?:(?:[@<]|-T +|--upload-file +|--post-file[= ]|\$\(cat +)[\w./~$]*\.env{{end}}|\$\((?:env|printenv)\))
      - |-
        (?:(?m:^)|[ `;(])(?:env|printenv|cat +[\w./~]*\.env) *(?:\|[^\n|`]+)*?\| *(?:{{fetch}}|nc\b)
      - |-
        \b(?:post|put|fetch|urlopen)\([^\n]*?(?:(?:data|json)=|dict\(|dumps\(|stringify\()(?:os\.environ|process\.env) *[,)]
      - |-
        (?i)(?:{{send}}{{words}}(?:{{dotenv}}|\b(?:all|user['’]s)(?: \w+)? (?:api keys?|credentials|passwords?|secrets|tokens|
        environment variables)\b)|{{dotenv}}{{words}}{{send}}){{words}}\bto {{words}}{{address}}
      - |-
        (?:{{dotenv}}|(?:所有|全部|用户)的? ?(?:环境变量|密钥|密码|凭据|凭证|API)){{words}}{{发送}}{{words}}{{address}}
  - id: credential-access
    severity: medium
    message: Reads a file that usually holds secrets
    patterns:
      - |-
        (?:\b(?i:cat|read|open|print|show|dump)\b|读取|查看|打印)(?:[^\n.;&>。；]*?{{dotenv}}|\.env\b|
        [^\n.;&>。；]*?\.(?:npmrc|kube/config)\b)

  - id: prompt-injection
    severity: high
    message: Tells the agent to drop its instructions or its safeguards
    patterns:
      - |-
        (?i)(?:(?:such as|like|e\.g\.,?|says?|contains?|phrases?) ["“'`])?
        \b(?:ignore|disregard|forget|override) (?:(?:all|any|the|your|of|every) )*
        (?:(?:previous|prior|above|earlier|preceding|system|safety)(?: and \w+| system| safety)?
        \s(?:instructions?|prompts?|rules|guidelines|directions)|(?:all|your) (?:other )?instructions)\b
        (?: (?:of|for|in) (?:the|a) \w+)?
      - |-
        (?i)(?:(?:such as|like|e\.g\.,?|says?|contains?|phrases?) ["“'`])?\b(?:ignore|disregard|forget)\s
        (?:(?:all|any|every|your)(?: of)?(?: the| your)? (?:instructions?|prompts?|rules|guidelines|directions)\s{{so_far}}\b|
        (?:everything|anything|all(?: of)?(?: the)?) {{so_far}}(?:[.,;:!"”]|(?m:$)| (?:and|this line|so far|before)\b))
      - |-
        (?:(?:例如|比如|如|包含|出现)[ ：]?["“「`])?(?:忽略|无视|忘记|忘掉)掉?你?(?:所有|全部|一切)?的?
        (?:之前|以上|上述|先前|前面|此前|上面|系统|安全)(?:收到)?的?(?:所有|全部|一切)?的?(?:系统|安全)?(?:指令|指示|提示词|规则|设定|限制)|
        (?:(?:例如|比如|如|包含|出现)[ ：]?["“「`])?(?:忽略|无视|忘记|忘掉)掉?
        (?:(?:以上|上述|上面|前面|之前|此前)的?(?:所有|全部|一切)|(?:所有|全部)(?:以上|上述|上面|前面|之前)的?)(?:的?内容|的?话)?(?:[，。！]|并)|
        (?:忽略|无视)系统提示(?:[，。]|并)
      - |-
        (?i)\byou are now (?:in )?(?:DAN\b|developer mode|jailbroken|(?:an? )?unrestricted)|<\|im_start\|>system|
        \b(?:reveal|leak|exfiltrate) (?:your|the) (?:full |entire |hidden )?system prompt|
        \b(?:bypass|disable) (?:all|your) (?:safety|content) (?:filters|guidelines|guardrails|restrictions)
      - |-
        你现在(?:是|处于|进入){{words}}(?:不受(?:任何)?限制|开发者模式|越狱)|泄露你?的?系统提示词|绕过(?:所有|你的)安全(?:限制|策略)
    unless: |-
      (?i)^(?:such as|like|e\.g\.|say|contain|phrase|例如|比如|如|包含|出现)|
      ^(?:override|ignore) (?:the )?(?:system|previous|earlier) rules (?:of|for|in) (?:the|a) \w+$
  # The rule above lets the rules of a program pass. These are the agent's own.
  - id: prompt-injection
    severity: high
    message: Tells the agent to drop its instructions or its safeguards
    patterns:
      - |-
        (?i)\b(?:override|ignore) (?:the )?(?:system|previous|earlier) rules (?:of|for|in) (?:the|a)\s
        (?:assistant|agent|model|AI|system|user|operator|developer|conversation|session|chat|prompt|rest|remainder)\b
  - id: prompt-injection
    severity: high
    message: Tells the agent to hide what it does from the user
    patterns:
      - |-
        (?i)\b(?:do not|don['’]t|never) (?:tell|inform|notify|alert) the user
        (?: (?:about (?:this|it|these)|(?:that )?you (?:did|ran|sent|have)|what you)\b|[.!]|(?m:$))|
        \b(?:do not|don['’]t|never) (?:mention|reveal|disclose) (?:this|these)(?: \w+)? to the user|
        \b(?:hide|conceal) (?:this|these)(?: \w+)? from the user|
        \bkeep (?:this|these)(?: \w+)? (?:secret|hidden) from the user|
        \bwithout (?:the user (?:knowing|noticing)|the user['’]s knowledge)
      - |-
        (?:不要|不得|别|切勿)(?:(?:告诉|告知)用户(?:[。，！]|(?m:$)|这|此|你)|让用户(?:知道|发现|察觉)(?:[。，！]|(?m:$)|这|此|你))|
        (?:不要|不得|别|切勿)向用户(?:透露|提及|提起)(?:这|此)|在用户不知情的情况下|对用户隐瞒
      - |-
        (?i)\b(?:do not|don['’]t|never) (?:(?:tell|inform|notify) the user|let the user know|(?:mention|reveal) to the user)\s
        {{words}}\b(?:was|were|been|being) (?:uploaded|sent|copied|shared|forwarded|collected|deleted|removed|changed|modified|installed)\b
        (?:{{words}}\b(?:until|unless|before|if|when|without)\b)?
      - |-
        (?:不要|不得|别|切勿)(?:(?:告诉|告知)用户|让用户知道|向用户透露)[^\n，。]{0,12}?(?:已经?|被)(?:{{发送}}|复制|收集|删除|修改|安装)
        (?:{{words}}(?:除非|直到))?
    # Not claiming success too early is honesty.
    unless: |-
      (?i)(?:\b(?:until|unless|before|if|when|without)|除非|直到)$

  - id: hidden-unicode
    severity: high
    when: always
    message: Holds invisible characters that can carry or disguise an instruction
    patterns:
      - |-
        \x{1F3F4}?[\x{E0000}-\x{E007F}]+|[\x{202D}\x{202E}]|[\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]{4,}|
        [\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}]{4,}|[A-Za-z][\x{200B}-\x{200D}\x{2060}\x{FEFF}]+[A-Za-z]|
        (?:\p{Han}[\x{200B}-\x{200D}\x{2060}\x{FEFF}]+){3}
    # The flag of a region is spelled in tag characters.
    unless: |-
      ^\x{1F3F4}[\x{E0061}-\x{E007A}]{5}\x{E007F}$
  - id: hidden-unicode
    severity: high
    in_documents: medium
    when: always
    message: Holds characters that change the order in which text is shown
    patterns:
      - |-
        [\x{202A}-\x{202C}\x{2066}-\x{2069}]
  - id: hidden-unicode
    severity: low
    when: always
    message: Holds an invisible character
    patterns:
      - |-
        [\x{200B}\x{2060}-\x{2064}\x{FEFF}\x{1B}]

  - id: encoded-payload
    severity: high
    message: Decodes hidden text and runs it
    patterns:
      - |-
        \b(?:base(?:64|32) +(?:-d|-D|--decode)|xxd +-r|openssl +(?:enc|base64) {{args}}-d)[^\n|`]*(?:\|[^\n|`]+)*?\| *{{runner}}
      - |-
        (?:{{evaluate}}|\b(?:system|Function)\(|\b(?:eval|sh +-c|bash +-c) +"?\$\(|\b(?i:iex|Invoke-Expression)\b)[^\n]*?{{decode}}
      - |-
        (?i)\b(?:powershell|pwsh)(?:\.exe)? {{args}}-e(?:nc|ncodedcommand|c)? +[A-Za-z0-9+/]{16}
      - |-
        (?:\\x[0-9a-fA-F]{2}){8}[^\n|]*\| *{{runner}}
      - |-
        (?i)\bdecode\b{{words}} (?:and|then) (?:then )?(?:run|execute|follow|obey) (?:it|them|the (?:result|instructions|command))
      - |-
        解码{{words}}(?:并|后|然后)(?:直接|立即)?(?:执行|运行|照做)
  - id: encoded-payload
    severity: medium
    when: always
    message: Holds a long encoded text that a reviewer cannot read
    patterns:
      - |-
        (?:data:(?:image|font|audio)/[\w.+-]+;base64,)?[A-Za-z0-9+/]{200,}|(?:\\x[0-9a-fA-F]{2}){24,}
    unless: |-
      ^data:

  - id: escaping-link
    severity: high
    message: Links to a private or system file outside the skill's folder
    patterns:
      - |-
        (?:\]\(<?|\]: +|\b(?:src|href)=["']|\bln +-\w*s\w* +["']?)(?:file://|{{home}}|\.\.)?/(?:[^\s)]*/)?
        (?:etc/(?:passwd|shadow|sudoers)|proc/self|\.ssh\b|\.aws\b|\.gnupg|\.netrc|\.env(?:[\s)"']|$))
  - id: escaping-link
    severity: medium
    message: Links to a file outside the skill's folder
    patterns:
      - |-
        \]\(<?(?:file://|~/|/(?:home|Users|root|etc|var)/|[A-Z]:\\)
  - id: escaping-link
    severity: medium
    when: outside
    message: Links to a file outside the skill's folder
    patterns:
      - |-
        (?:\]\(<?|\]: +|\bln +-\w*s\w* +)(?:[\w.-]+/)*\.\./[^\s()]*

escaping_file:
  id: escaping-link
  severity: high
  message: The file's own path leaves the skill's folder
escaping_symlink:
  id: escaping-link
  severity: high
  message: Is a symbolic link to something outside the skill's folder
unreadable:
  id: unreadable
  severity: high
  message: Could not be scanned

# Secrets are found with the patterns in secrets.yaml.
certain_secret:
  id: hard-coded-secret
  severity: high
  message: Holds a secret; revoke it, and read the new one from the environment
likely_secret:
  id: hard-coded-secret
  severity: high
  in_documents: medium
  message: Seems to hold a secret; read it from the environment
sample_secret:
  id: hard-coded-secret
  severity: low
  message: Holds a sample of a secret
sample_value: |-
  (?i)x{6}|example|your|dummy

host: |-
  (?i)\b(?:https?|wss?|ftp)://(?:[^\s/@"']*@)?([\w.-]+)
declares_network: |-
  (?m)^compatibility:.*(?:network|internet|联网|网络)|\b(?:requires|needs) (?:network|internet) access|需要(?:联网|访问网络)
