"""Words that say little about a subject."""

_ENGLISH = """
a about above after again against all also although am among an and another any are as at be because been
before being below between both but by can could d did do does doing down during each either even ever every
few for from further had has have having he her here hers herself him himself his how however i if in into is
it its itself just ll m many may me might more most mr mrs ms much must my myself no nor not now of off on
once one only onto or other others our ours out over own per re really s said same say says shall she should
since so some still such t than that the their theirs them themselves then there these they this those though
through thus to too under until up upon us ve very via was we were what when where whether which while who
whom whose why will with within without would yet you your yours yourself
"""
_CHINESE = """
的 地 得 了 着 过 是 在 有 和 与 及 或 而 并 且 但 也 都 就 才 还 又 再 很 太 更 最 把 被 给
让 对 从 向 于 以 为 由 将 会 能 要 可 这 那 其 该 此 之 所 等 个 些 们 我 你 您 他 她 它 谁
哪 吗 呢 吧 啊 呀 哦 嘛 啦 么 哈 不 没 已 则 即 因 若 如 到 中 时 当 我们 你们 他们 她们 它们
自己 大家 这个 那个 这些 那些 这样 那样 这种 那种 这里 那里 这么 那么 一个 一些 一种 一下 什么 怎么 怎样
怎么样 如何 为何 为啥 为什么 哪些 哪个 哪里 是否 可以 能够 可能 应该 已经 曾经 正在 将要 没有 不是 就是
还是 还有 只是 只有 或者 以及 而且 并且 但是 可是 不过 然而 因为 所以 因此 由于 如果 虽然 即使 然后 于是
对于 关于 通过 根据 为了 以后 之后 之前 其中 其他 其它 非常 十分 真的 到底 究竟 请问 的话 时候 进行
"""

STOP_WORDS = frozenset((_ENGLISH + _CHINESE).split())

_EVERYDAY = """
able according across actually add added ago ahead almost already always anything around ask asked away back
bad based became become began begin behind believe best better big bring brought call called came case certain
change clear close come comes coming company continue continued course day days despite didn different doesn
don done earlier early end ended enough especially everyone everything example expect expected face fact far
feel felt find first five follow followed following found four friday full gave general get gets getting give
given go goes going gone good got great group half hand happen happened hard held help high hold home hours
important include included including instead isn keep kind knew know known large last late later latest least
leave led left less let life like likely line little live long look looked looking lot made main major make
makes making man matter mean means meanwhile minutes moment monday month months morning move much near nearly
need needed needs never new news next night nothing number often old open part particularly past people
percent perhaps person place play point possible probably problem provide put question quite rather read real
reason recent recently remain remains report reported reports result right run saturday saw saying second see
seem seemed seems seen set several show showed shown shows side similar simply six small someone something
sometimes soon start started statement sunday sure take taken takes taking talk tell thing things think third
thought three thursday time times today together told took top toward towards tried try trying tuesday turn
turned two use used uses using usually various want wanted wasn way ways wednesday week weeks well went whole
work worked working world wrote year years yes yesterday
"""

EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
"""English words that suit any subject. They stand in for the IDF table that jieba has only for Chinese."""
