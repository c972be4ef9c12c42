# What counts as a secret, for redaction and for the scanner's hard-coded-secret rule.
# src/domain/pattern.rs describes the syntax. The first group that takes part in a match is the secret.
#
# `check` is what the secret must also pass:
#   shape    nothing: its form is proof enough
#   card     the Luhn checksum
#   literal  it is no placeholder, code or ordinary word
#   random   as literal, and it has a digit, a symbol or a case that keeps changing
#   told     as literal, and a person gave it as a secret, so even a plain word is removed where it recurs

terms:
  # A word's start, also after a line break that is escaped inside JSON.
  start: |-
    \b|\\[nrt]
  password: |-
    (?i:pass(?:word|wd|phrase|code)|pwd|[_.]pass|\b(?:db|database|admin|root|wifi|ssh|my) pass\b|\bpass_word|密码|口令)
  token: |-
    (?i:secret|token|credentials?|密钥|秘钥|令牌|secret_key_base|
    (?:api|app|access|secret|private|auth|encryption|signing|master|license|account|subscription|session)[ _-]?key)
  pin: |-
    (?i:(?:\b|_)(?:pin(?:[ _-]?(?:code|number))?|cvv2?|cvc|otp|(?:security|verification)[ _-]code)\b|PIN码|验证码|安全码)
  assign: |-
    (?:\\?["'`]|\*\*)?[ \t]*(?::[ \t]*&?(?:str|string|String)[ \t]*=|:=|=>|[:=：])(?:\*\*[ \t])?[ \t]*
  quoted: |-
    \\"([^"\\\n]+)\\"|"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|`([^`\n]+)`|“([^”\n]+)”|「([^」\n]+)」
  bare: |-
    [!-~&&[^"'`\\,;]]
  long: |-
    \\?["'`“]?({{bare}}{8,})
  options: |-
    (?: [^\s|;]+){0,12}?
  is: |-
    (?i:(?: (?:for|to|of|on|at)(?: [\w.@'-]+){1,4}?)?
    (?: is| was|'s| should be| will be)(?: now| still| just| actually| set to)?:?[ \t]+)
  是: |-
    (?:就是|还是|是|为|改成了?|改为|设为|设成|设置为|设置成|换成了?)[:：]?[ \t]*
  wanted: |-
    (?i:password|passphrase|passcode|pin|cvv|token|(?:security|verification|one-time) code|
    (?:api|secret|access|private|license) key)

secrets:
  - name: private key
    check: shape
    pattern: |-
      (-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----
      (?:(?:\s|\\+[nr])+[A-Z][A-Za-z-]+: [\w ,.()-]+)*
      (?:(?:\s|\\+[nr]|[0-9]+→)*[A-Za-z0-9+/=]{16,})+
      (?:(?:\s|\\+[nr]|[A-Za-z0-9+/=→])*?-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----)?)
  - name: API key
    check: shape
    pattern: |-
      {{start}}(sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16,}|sk-(?:[a-z]+-)?[A-Za-z0-9]{20}[\w-]*|
      [sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{24,}|
      (?:AKIA|ASIA)[A-Z0-9]{16}\b|LTAI[A-Za-z0-9]{12,24}\b|AKID[A-Za-z0-9]{32}\b|
      AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|
      (?:gsk_|xai-|pplx-|r8_|tvly-|lin_api_|ntn_|sbp_)[A-Za-z0-9]{30,})
  - name: access token
    check: shape
    pattern: |-
      {{start}}(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}|gl(?:pat|rt|dt)-[\w-]{20,}|
      xox[abeprs]-[0-9][\w-]{10,}|xapp-[0-9][\w-]{10,}|ya29\.[\w-]{20,}|pypi-AgE[\w-]{30,}|dckr_pat_[\w-]{20,}|
      (?:hf_|npm_|dop_v1_|shpat_)[A-Za-z0-9]{30,}|hvs\.[\w-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{50,})
  - name: bot token
    check: shape
    pattern: |-
      ([0-9]{8,10}:AA[\w-]{33})
  - name: JSON web token
    check: shape
    pattern: |-
      (eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*)
  - name: webhook address
    check: shape
    pattern: |-
      (?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|open-apis/bot/v2/hook)/([\w/-]{24,})
  - name: card number
    check: card
    pattern: |-
      (?:^|\\[nrt]|[^\w./-])(62[0-9]{2}(?:[ -]?[0-9]{4}){3}[ -]?[0-9]{3}|
      (?:4[0-9]|5[1-5]|2[2-7]|35|6[0245])[0-9]{2}(?:[ -]?[0-9]{4}){3}|3[47][0-9]{2}[ -]?[0-9]{6}[ -]?[0-9]{5})\b
  - name: password in an address
    check: literal
    pattern: |-
      ://[\w.%+@-]*:([!-~&&[^/"'`\\]]+)@[\w\[]
  - name: token in an address
    check: random
    pattern: |-
      ://([\w-]{20,})@|[?&](?:[\w-]*(?:{{token}}|{{password}}|(?i:signature))|key|sig)=([\w%.~+/=-]{8,})
  - name: authorization header
    check: literal
    pattern: |-
      (?i)authorization{{assign}}\\?["'`]?(?:bearer|basic|token|apikey|bot) +({{bare}}{6,})
  - name: authorization header
    check: random
    pattern: |-
      (?i:authorization{{assign}}\\?["'`]?|\bbearer +)([\w.~+/=-]{16,})
  - name: cookie
    check: random
    pattern: |-
      (?i:\b(?:session(?:_?id)?|sid|jsessionid|phpsessid))=([\w%.+/=-]{20,});|
      (?i:\bcookie): *[\w.-]+=([\w%.+/=-]{16,})

  # Settings, code and command lines.
  - name: password
    check: literal
    pattern: |-
      {{password}}{{assign}}{{quoted}}
  - name: password
    check: random
    pattern: |-
      {{password}}{{assign}}({{bare}}{4,})
  - name: password
    check: literal
    pattern: |-
      (?:PASSWORD|PASSWD|_PWD|_PASS|SECRET|TOKEN|(?:API|SECRET|ACCESS)_?KEY|;(?:Password|Pwd))=
      (?:{{quoted}}|({{bare}}+))
  - name: password
    check: literal
    pattern: |-
      (?m){{password}}(?:[:：][ \t]*|=)([A-Za-z_-]+)\r?$
  - name: key or token
    check: random
    pattern: |-
      {{token}}{{assign}}{{long}}
  - name: key or token
    check: random
    pattern: |-
      [A-Z0-9]_(?:KEY|AUTH){{assign}}\\?["']?({{bare}}{16,})
  - name: PIN
    check: told
    pattern: |-
      {{pin}}(?:{{assign}}|{{is}}|[ ]?{{是}})\\?["'`“]?([0-9]{3,8})\b|\bPIN[ 码]([0-9]{4,8})\b
  - name: password
    check: literal
    pattern: |-
      (?:--(?:[a-z]+-)?pass(?:word|wd|phrase)?[= ]|\bsshpass +-p *|
      (?i:\bidentified by|\b(?:with|encrypted|login) password) \B)
      (?:{{quoted}}|({{bare}}+))
  - name: password
    check: literal
    pattern: |-
      (?:\b(?:mysql|mysqldump|mysqladmin|mariadb){{options}} -p|\bredis-cli{{options}} -a +|\bdocker login{{options}} -p +)
      (?:{{quoted}}|({{bare}}+))
  - name: password
    check: literal
    pattern: |-
      \bcurl (?:[^\n|;]*? )?(?:-u *|--user[= ])["']?[\w.@-]+:({{bare}}+)
  - name: key or token
    check: random
    pattern: |-
      (?:--[a-z-]*{{token}}|\baws_secret_access_key) +{{long}}

  # Prose.
  - name: password
    check: told
    pattern: |-
      {{password}}(?:{{is}}|[ ]?{{是}}){{quoted}}
  - name: password
    check: random
    pattern: |-
      (?:{{password}}(?:{{is}}|[ ]?{{是}}| to )|(?:密码|口令) ?|(?i:\b(?:with|using|use|and|my)(?: the)? password) )
      \\?["'`]?({{bare}}{4,})
  - name: password
    check: told
    pattern: |-
      (?im)\b(?:my|our|the)(?: [a-z-]+){0,2} (?:password|passcode){{is}}([a-z]{4,})(?:[.,;!]?\r?$|[.,;!] | and )
  - name: password
    check: told
    pattern: |-
      (?:密码|口令){{是}}([A-Za-z]{4,})(?:$|[\s，。；！,;])
  - name: passphrase
    check: told
    pattern: |-
      (?im)\b(?:passphrase|(?:seed|recovery) phrase)(?:{{is}}|: )([a-z]+(?:[ -][a-z]+){2,23})(?:[.,;!]|\r?$)
  - name: key or token
    check: random
    pattern: |-
      (?:{{token}}|(?i:\b(?:my|our|here(?:'s| is) the)(?: [a-z]+)? key))(?:{{is}}|[ ]?{{是}}|: +){{long}}

  - name: passphrase
    check: told
    pattern: |-
      (?im)\b(?:my|our)(?: [a-z-]+){0,2} password{{is}}([a-z]+(?: [a-z]+){2,7})(?:[.,;!]|\r?$)
  - name: password
    check: random
    pattern: |-
      (?i:\b(?:log ?in|sign in|credentials|creds)(?: with| as| are| is|:)? +[\w.@-]+ ?/ ?)({{bare}}{6,})
  - name: password
    check: literal
    pattern: |-
      <(?:{{password}}|{{token}})>([^<>\s]{4,})</
# Keys in a tool call's arguments whose whole value is the secret.
fields:
  - name: password
    check: literal
    pattern: |-
      {{password}}$
  - name: key or token
    check: random
    pattern: |-
      {{token}}$
  - name: PIN
    check: random
    pattern: |-
      {{pin}}$
  - name: authorization header
    check: literal
    pattern: |-
      (?i)^(?:proxy-)?authorization$

# An assistant asking for a secret.
request: |-
  (?im)(?:\b(?:what|enter|provide|tell|give|need|share|paste|confirm|verify|type|send|have|get|know|and|also)\b[^.?!\n]*?
  \b(?:your|the|an?)|^your|\bwhat's your|, your) (?:[\w'-]+ ){0,3}{{wanted}}
  (?: number| code)?(?:[?.:,!]|$| (?:please|for|to|so|and|or|again|here|you|that|of|on|in|is|as|associated)\b)|
  ^{{wanted}}(?:,? please)?[?:.]?$|
  (?:请|麻烦|需要|告诉|提供|输入)[^。？！\n]*?(?:密码|口令|密钥|验证码|令牌|{{wanted}} ?码?)(?:[。？：，！?:]|$|[以吗和给发])|
  (?:密码|口令|密钥|验证码|{{wanted}} ?码?)是(?:什么|多少)

# The secret in the user's short answer.
answers:
  - name: answer
    check: random
    pattern: |-
      ({{bare}}{4,})
  - name: answer
    check: told
    pattern: |-
      (?i)^\s*(?:(?:sure|ok|okay|yes|yeah)[,.]? )?(?:it'?s |it is |that'?s |that is |是)?["'`]?
      ({{bare}}+|[0-9](?:[ -]?[0-9]){2,7})["'`]?[.。]?\s*$

# Stands for a secret, or says where one is kept.
placeholder: |-
  REDACTED|\$[{(]|\{\{|^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[0-9]|env:\w+)\b(?:$|[^\w!@#])|^%(?:\w+%|[sd]\b|\()|^#?\{|^<|^\[|
  (?i:\bx{3,}\b|x{6}|\*{3}|•|\.\.\.|…|^your|\byour[_-]|placeholder|^change[_-]?me$|[_-]here$)|
  ^(?:~|\.{1,2})/|^/[\w.-]+(?:/[a-z0-9_.-]+)*/?$|^/(?:home|Users|tmp|var|etc|run)/|^[A-Z]:\\|^[a-z]+://|^-|
  ^[A-Z]+(?:_[A-Z]+)+$|^[^\w\p{Han}]*$|\p{Han}.*(?:请|不|错误)|(?:请|不)\p{Han}|密码

# Without quotes, this is an expression or a type.
code: |-
  ^[&*!@]*[A-Za-z_][\w.:?>-]*!?[(\[<]|^[&*(=:]|
  ^[A-Za-z_$]\w*(?:(?:\??\.|::|->)\w+)*(?:\??\.|::|->)(?:[a-z]+[0-9]+_)?[A-Za-z_]+$|
  ^[a-z0-9_]*_(?:pass(?:word|wd)?|pwd?|secret|token|key|hash)$|^(?:password|secret|token)_[a-z_]+$|
  ^[a-z][A-Za-z]*(?:Password|Secret|Token|Key|Hash)$|
  ^(?:[uif](?:8|16|32|64|128)|u?int(?:32|64)|bytes32|Uint8Array|[a-z]\w*_(?:b64|base64|sha256|v[0-9]))$

# What follows a value without quotes and is no part of it.
tail: |-
  (?:&[A-Za-z_]+=.*|[.:)\]}>]+|\*\*)$

# Several words with one of these among them are a sentence.
grammar: |-
  (?i)\b(?:a|an|the|is|are|was|be|not|no|too|to|in|on|of|for|and|or|at|my|your|it|that|this|with|must|very|
  password|enter|invalid|required)\b|^[\s,+)]|\s$

# What people and programs say about a secret, in the place where the secret would be.
ordinary: |-
  (?i)^(?:[a-z]{3,}(?:ed|ing|ly)|[a-z]+(?:able|ible|less)|[0-9]+-(?:bit|digit|character|char)s?|
  [0-9]{1,4}[/-][0-9]{1,2}[/-][0-9]{1,4}|
  sha-?[0-9]+|md5|base64|utf-?8|argon2(?:id)?|pbkdf2|bcrypt|scrypt|oauth2?|
  wrong|right|correct|incorrect|valid|invalid|weak|strong|secure|insecure|safe|unsafe|good|bad|fine|long|short|
  simple|easy|hard|complex|empty|blank|gone|lost|stolen|forgot|forgotten|broken|hidden|unknown|known|shown|sent|
  set|unset|reset|used|same|different|similar|old|new|secret|private|public|sensitive|case-sensitive|optional|
  mandatory|necessary|important|temporary|random|unique|plain|plaintext|visible|present|ready|default|current|
  here|there|below|above|this|that|what|which|where|why|how|the|and|for|from|with|not|too|also|still|now|then|again|
  yes|yeah|yep|nope|okay|sure|sorry|thanks|please|wait|later|skip|cancel|stop|done|continue|help|hello|hmm+|idk|
  unsure|dunno|nevermind|never|always|nothing|none|null|nil|undefined|true|false|text|string|str|int|integer|number|
  bool|boolean|bytes|any|object|varchar|value|input|field|flags?|options?|arguments?|prompt|authentication|auth|login|
  user|username|pass|password|passwd|passphrase|pwd|pin|token|key|bearer|include|omit|same-origin|read|write)$
