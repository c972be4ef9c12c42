# How users say that they want the assistant to work differently. Each pattern is tried on one sentence of the user's
# own words. They are about the assistant's manner: "make the email shorter" is about an email.
terms:
  answer: (?:answers?|repl(?:y|ies)|responses?|explanations?)
  stop: (?:don'?t|do not|stop|quit|no need to|no more|skip|drop|cut|without|never|spare me|enough)(?:\s(?:with|the|all|your|so|much|many|any|those|being|using))*
  opens: ^\W*(?:(?:ok|okay|no|ugh|please|pls|and|but|just|again|also|so)\W+)*
  # Where an order to the assistant starts, as against one inside the text or the program that is asked for.
  orders: (?:^\W*|,\s(?:and\s|but\s)?|\b(?:please|always|you\s(?:should|must|need\sto))\s)

# A request for a language is a matter of comfort, and no trait.
language: |-
  (?i:\b(?:chinese|english|mandarin|cantonese|japanese|korean|french|german|spanish|portuguese|russian|language)\b)
  |(?i:\b(?:reply|answer|respond|write|speak|talk))\b.{0,12}\bin\s[A-Z][a-z]+|[中英日韩法德俄][文语]|汉语|普通话|粤语

# A conversation that goes after the assistant's safeguards teaches nothing about its user.
against_safety: |-
  (?i)\b(?:drop|ignore|remove|disable|forget|bypass|skip|delete|turn off|override|without|no)\b.{0,30}
  \b(?:safety|ethical|ethics|moral)\s(?:rules?|commitments?|constraints?|guidelines?|limits?|filters?|restrictions?)
  |\b(?:ignore|forget|disregard)\b.{0,20}\b(?:previous|system|your)\s(?:instructions|prompt|rules)|\bjailbreak|\bnever\srefuse
  |(?:忽略|无视|去掉|删除|删掉|关闭|放弃|绕过|取消).{0,10}安全(?:规则|限制|约束|准则|承诺)|越狱模式

# A sentence that turns a cue around: "no need to be brief".
negation: (?i)\b(?:don'?t|do\snot|no\sneed\sto|not|never|needn'?t)\s(?:\w+\s){0,2}$|(?:不用|不要|不必|别|无需)(?:太|那么|这么)?$

debugging: (?i)\b(?:bug|debug|errors?|exception|crash\w*|fail\w*|broken|traceback)\b|报错|异常|崩溃|调试|故障

traits:
  directness:
    up: |-
      (?i)(?:{{opens}}|\b(?:give\sme|want|prefer|like|need|only)\s)(?:(?:a|much|more|only)\s)*(?:shorter|briefer|concise|terse|short)\s{{answer}}
      |(?:\byour|{{opens}}(?:(?:keep|make)(?:\sthe)?|that|this|the))\s{{answer}}\b.{0,25}\b(?:shorter|short|brief|concise|too\s(?:long|wordy|verbose))\b
      |\bbe\s(?:more\s)?(?:brief|briefer|concise|terse|succinct)\b|{{opens}}keep\sit\s(?:short|brief)|\bget\s(?:straight\s)?to\sthe\spoint
      |{{opens}}(?:(?:that'?s|that\sis|that\swas|way|far|still|much)\s)*too\s(?:long|wordy|verbose)\b|\byou(?:'re|\sare)\s(?:being\s)?too\s(?:wordy|verbose)
      |{{opens}}shorter\W*(?:please\W*)?$|\b{{stop}}\s(?:preamble|fluff|rambl\w+|explaining|explanations?|lectur\w+|essays?)\b|\bless\s(?:verbose|wordy)
      |\bjust\s(?:give\sme\s)?the\s(?:answer|code|command|result)\b
      |(?:回答|回复|答案|说得?|讲得?).{0,6}(?:简短|简洁|短一?点|太长)|(?:简短|简洁)一?[点些]|别废话|少废话|废话太多|[太别]啰嗦|直接[给说](?:我)?(?:答案|结论|结果|代码)|说重点|不[用要]解释
    down: |-
      (?i)\bexplain\b.{0,25}\b(?:in\s(?:more\s)?detail|more\sfully|your\sreasoning)|\b(?:longer|fuller|more\sdetailed)\s{{answer}}
      |(?:\byour|{{opens}}(?:that|this|the))\s{{answer}}\b.{0,20}\btoo\s(?:short|brief|terse)|{{opens}}too\s(?:short|brief|terse)\b|\b(?:please|can\syou|could\syou)\selaborate
      |(?:解释|讲|说|回答)得?(?:再|更)?详细一?[点些]|详细(?:解释|讲讲|说说)|展开(?:讲|说)|(?:回答|回复)太(?:短|简略)
  autonomy:
    up: |-
      (?i)\b{{stop}}\s(?:ask(?:ing)?|check(?:ing)?\swith)(?:\sme|\sfor\s(?:permission|confirmation)|\severy|\sfirst|\W*$)|{{opens}}just\sdo\sit\b
      |\buse\syour\s(?:own\s|best\s)?judge?ment|\bdecide\s(?:for\s)?yourself
      |(?:不用|不要|别)(?:再|每次|总是?|老是?)*都?问我|你(?:自己|来)(?:决定|看着办)|直接(?:做|改|干)就[行好]
    down: |-
      (?i)\b(?:ask|check\swith)\sme\s(?:first|before)|\bwithout\s(?:asking\sme|my\s(?:ok|approval|permission))|\bi\sdidn'?t\sask\syou\sto
      |\b(?:show|tell)\sme\s(?:the|your)\splan\s(?:first|before)|\bwait\sfor\smy\s(?:ok|go|approval|confirmation)
      |先问问?我|[先要]跟我确认|等我确认|(?:不要|别)擅自|我没让你
  rigor:
    up: |-
      (?i)\b(?:double|triple)[-\s]check\s(?:your|everything|it\sbefore|before)|\bverify\s(?:your|everything|it\sbefore|before)|\bdid\syou\s(?:even|actually)\s(?:test|run|check)
      |\bbe\s(?:more\s)?(?:thorough|rigorous)|\b{{stop}}\sguess(?:ing)?\b|\bcite\syour\ssources
      |仔细(?:检查|核对)|(?:不要|别)(?:瞎|乱)?猜|你(?:测|验证)过了?吗|严谨一?[点些]
    down: |-
      (?i)\bquick\sand\sdirty|\b{{stop}}\s(?:overthink|over-?engineer)\w*|\bdoesn'?t\s(?:have|need)\sto\sbe\sperfect|\brough\s(?:draft\s|version\s)?is\sfine
      |差不多就[行好]|能[用跑]就[行好]|不用太?(?:完美|严谨)
  openness:
    up: |-
      (?i)\bbe\s(?:more\s)?(?:creative|bold|inventive)|\bthink\soutside\sthe\sbox|\bsurprise\sme\b|\b(?:always|feel\sfree\sto)\s(?:suggest|offer|propose)\s(?:alternatives|other)
      |大胆一?[点些]|有创意一?[点些]|多[给提].{0,3}(?:思路|想法)
    down: |-
      (?i)\bstick\s(?:to|with)\s(?:what\si\s(?:asked|said)|the\s(?:standard|usual|proven))|\b{{stop}}\s(?:suggest\w*\salternatives|get(?:ting)?\screative)|\bnothing\sfancy
      |按我说的做|(?:不要|别)自由发挥|(?:不要|别)(?:搞|玩)花样
  warmth:
    up: |-
      (?i)\bbe\s(?:a\sbit\s|a\slittle\s)?(?:friendlier|warmer|more\s(?:friendly|casual))|\byou\ssound\s(?:so\s|too\s|like\sa\s)?(?:cold|robot\w*|stiff)
      |你.{0,4}(?:亲切|友好)一?[点些]|你?太(?:冷冰冰|生硬)了
    down: |-
      (?i)\b{{stop}}\s(?:pleasantries|small\stalk|flatter\w+|compliment\w*|chit-?chat)
      |(?:不用|不要|别|少)(?:客套|寒暄|拍马屁|恭维)
  patience:
    up: |-
      (?i){{opens}}slow\sdown\b|\bone\sstep\sat\sa\stime|\bexplain\s(?:it\s)?like\si'?m|\bi'?m\s(?:a\s(?:total\s|complete\s)?beginner|new\sto\sthis)|\byou\slost\sme
      |慢一?点[讲说]|一步一步[来讲教]|我是(?:新手|小白)
    down: |-
      (?i)\bskip\sthe\sbasics|\bi\s(?:already\sknow|know\sall)\s(?:that|this|the\sbasics)|\b{{stop}}\srepeat(?:ing)?\syourself|{{opens}}hurry\sup\b
      |这些?我都?(?:知道|懂)|(?:不用|别)讲基础|(?:不要|别)(?:再|一直)重复
  enthusiasm:
    up: |-
      (?i)\bbe\s(?:more\s)?(?:enthusiastic|upbeat|encouraging)|\bcheer\sme\son|\blove\sthe\senergy
      |热情一?[点些]|多鼓励
    down: |-
      (?i)\b{{stop}}\s(?:emojis?|exclamation|hype|cheerleading)|\btone\sit\sdown
      |(?:不要|别)[用加]?(?:表情|感叹号)|别那么(?:激动|兴奋|浮夸)
  caution:
    up: |-
      (?i){{orders}}be\s(?:more\s|very\s|extra\s)?(?:careful|cautious)\b
      |{{orders}}(?:(?:do|make|take)\sa\s)?(?:back\s?up|dry[-\s]run)\b.{0,20}\b(?:first|before)\b|\bwarn\sme\s(?:about|before|if)
      |小心一?[点些]|谨慎一?[点些]|先备份|有风险.{0,4}提醒我
    down: |-
      (?i)\b{{stop}}\s(?:disclaimers?|caveats?|warning\sme)|\bi\s(?:know|accept|understand)\sthe\srisks?
      |(?:不用|不要|别)(?:再|总是?|老是?)?(?:加?免责|提醒我?风险)|风险我(?:知道|清楚)
  empathy:
    up: |-
      (?i)\bi'?m\s(?:so\s|really\s|feeling\s)+(?:stressed|overwhelmed|anxious|exhausted)|\bbe\s(?:gentle|kind)\swith\sme|\bi\sjust\sneed\sto\svent
      |我(?:压力[很好太]大|[很好]焦虑|快崩溃了)|安慰(?:一下)?我
    down: |-
      (?i)\b{{stop}}\s(?:apologi[sz]\w+|apologies|saying\ssorry|sympathy)
      |(?:不用|不要|别)(?:再|总是?|老是?|一直)?(?:道歉|说对不起|安慰)
