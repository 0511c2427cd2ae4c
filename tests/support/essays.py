"""Paragraphs written for these tests, each with two rewrites and an honest paragraph on the same subject."""

from typing import NamedTuple


class Subject(NamedTuple):
    original: str
    synonyms: str
    """The same sentences with their words swapped."""
    retold: str
    """The same points in the same order, in other sentences."""
    honest: str


SUBJECTS = {
    "bees": Subject(
        "Honeybees survive the winter by gathering in a tight cluster around the queen. The workers on the "
        "outside form an insulating shell, while those inside shiver their flight muscles to produce heat. "
        "As the outer bees grow cold, they push toward the centre and others take their place. The colony "
        "feeds on the honey that it stored during the summer, moving slowly upward through the comb. If the "
        "stores run out before the first flowers open, the whole hive can starve within a few days.",
        "Honeybees endure the winter by assembling in a dense cluster about the queen. The workers on the "
        "exterior create an insulating layer, whereas those within vibrate their flight muscles to generate "
        "warmth. When the outer bees become chilled, they press toward the middle and others assume their "
        "position. The colony lives on the honey that it saved over the summer, creeping gradually upward "
        "across the comb. Should the reserves give out before the earliest flowers bloom, the entire hive "
        "may starve in several days.",
        "To get through winter, honeybees pack themselves closely round their queen. A shell of outside "
        "workers keeps the warmth in, and heat is made by the inner ones, whose flight muscles shiver. Cold "
        "bees from the outer layer are replaced by others as they work their way to the centre. Honey "
        "stored in summer is the colony's food, and the cluster climbs the comb little by little to reach "
        "it. A hive whose stores are gone before any flowers have opened will starve, often in just days.",
        "Beekeepers worry most about damp in winter, since wet honeybees chill far sooner than dry ones. "
        "Many of them tilt the hive and leave a small vent near the roof. In autumn they weigh each colony, "
        "and give sugar syrup to any that has too little honey. The queen stops laying until the days "
        "lengthen. Opening a hive in frost breaks the cluster, so a keeper listens at the wall for the hum "
        "instead.",
    ),
    "canals": Subject(
        "Before the railways, canals were the cheapest way to move heavy goods across the country. A single "
        "horse could pull a barge loaded with thirty tons of coal, far more than it could drag along a "
        "muddy road. Factory owners therefore built their mills beside the water, and new towns grew up "
        "around the locks. The boom ended when steam trains began to deliver the same cargo in hours "
        "instead of days. Many canals were abandoned, and only holiday boats have brought them back to "
        "life.",
        "Prior to the railways, canals were the least costly means to transport bulky goods over the "
        "nation. One horse could tow a barge laden with thirty tons of coal, much more than it could haul "
        "down a miry road. Factory proprietors thus erected their mills next to the water, and fresh towns "
        "sprang up near the locks. The boom finished once steam trains started to bring the identical cargo "
        "in hours rather than days. Numerous canals were deserted, and just holiday boats have restored "
        "them.",
        "Heavy goods travelled most cheaply by canal until railways arrived. Thirty tons of coal on a barge "
        "needed only one horse, which on roads full of mud would have managed a fraction of that. So mills "
        "went up by the water, as factory owners saw the advantage, and the locks became the seeds of "
        "towns. Then came steam trains, which took hours over cargo that had taken days, and the boom was "
        "over. It took holiday boats to revive the many canals that had been left abandoned.",
        "Digging a canal was slow and dangerous work, done by gangs of labourers with spades. Engineers "
        "followed the contours of the land, because every lock wasted water and delayed the barges. Whole "
        "families lived aboard, in cabins smaller than the stall of their horse. Railway companies later "
        "bought up many of the routes. Coal was still carried on a few of them within living memory.",
    ),
    "sleep": Subject(
        "Teenagers are not simply lazy when they struggle to get up for school. During puberty the body "
        "clock shifts, so that the hormone which brings on sleep is released later in the evening. A pupil "
        "who cannot fall asleep before midnight loses two hours of rest when lessons start early. Schools "
        "that moved the first bell to a later hour have reported better attendance and fewer accidents.",
        "Adolescents are not merely idle when they find it hard to rise for school. In puberty the body "
        "clock moves, so that the hormone which induces sleep is secreted later at night. A student who is "
        "unable to drop off before midnight forfeits two hours of rest when classes begin early. Schools "
        "that shifted the first bell to a later time have recorded improved attendance and fewer mishaps.",
        "It is unfair to call teenagers lazy because getting up for school is a struggle. Puberty changes "
        "their body clock: the sleep hormone now comes later each evening. With early lessons, two hours of "
        "rest are lost by any pupil who is still awake at midnight. Attendance rose and accidents fell, "
        "according to reports from schools where the first bell now rings later.",
        "Phones are the main reason why many teenagers get too little sleep. Messages arrive all evening, "
        "and the bright screen keeps the brain alert. Parents can help by charging every device in the "
        "kitchen. Some schools now teach good habits in lessons, such as keeping the same hours at the "
        "weekend.",
    ),
    "湿地": Subject(
        "城市里的湿地不只是一处风景。暴雨来临时，它像海绵一样吸收多余的雨水，减轻下水道的压力。水中的芦苇和"
        "微生物能够分解污染物，使流进河道的水变得干净。到了夏天，大片水面还会降低周边街区的气温。然而不少城"
        "市为了修建楼房填平了湿地，结果不得不花更多的钱去治理内涝。",
        "都市中的湿地不仅是一道景观。大雨到来时，它如同海绵一般吸纳过量的雨水，缓解排水管的负担。水里的芦苇"
        "与微生物可以降解有害物，让汇入河流的水变得清洁。进入夏季，广阔水面也能拉低附近社区的温度。但是许多"
        "城市为了兴建住宅填掉了湿地，最终只好用更多的资金来整治内涝。",
        "别把城市湿地仅仅当成风景看。多余的雨水在下暴雨时会被这块“海绵”吸走，下水道也就没那么吃紧了。污染"
        "物经过芦苇和微生物的分解，进入河道的便是较干净的水。周边街区夏天的气温，也因为有大片的水而低一些。"
        "可惜湿地在很多城市被填平盖了楼，之后治理内涝反而花钱更多。",
        "每年秋天，都有成群的候鸟落在城郊的湿地上。志愿者清晨就来清点数量，并劝阻游客靠近芦苇丛。管理处把一"
        "部分水面封闭起来，只留一条木栈道供人行走。附近的学校把自然课搬到了这里，孩子们因此认识了二十多种水"
        "鸟。",
    ),
    "活字": Subject(
        "活字印刷发明以后，并没有很快取代雕版。汉字数量庞大，一副活字往往需要几万枚，普通书坊负担不起。雕好"
        "的木板却可以长期存放，有人买书时随时拿出来加印。此外，读书人看重书法的美感，而整块雕刻的版面更能保"
        "留笔意。直到机器铸字传入，活字才真正成为印书的主流。",
        "活字印刷问世之后，并未迅速替代雕版。汉字数目繁多，一套活字常常要用几万个，一般书坊承受不了。刻成的"
        "木板则能够长久保存，有人购书时随时取出来重印。另外，文人重视书法的韵味，而整片刻制的版面更可保存笔"
        "意。等到机器铸字引进，活字方才确实变成印书的主导。",
        "雕版在活字印刷出现后仍然沿用了很久。书坊一般买不起几万枚一副的活字，这是汉字太多造成的。木板雕好了"
        "就能一直存着，要加印随时都行，只等买书的人上门。再说整块版面雕出来更有笔意，合乎读书人对书法美感的"
        "要求。活字当上印书的主流，已经是机器铸字传进来以后的事。",
        "在南方的一些村子里，至今还有师傅用木活字印家谱。他们挑着字盘走村串户，凭一首口诀就能找到要用的汉字"
        "。遇到生僻的名字，便当场刻一枚补上。学这门手艺要先练几年反写的书法，愿意坐下来的年轻人已经不多了。",
    ),
    "食堂": Subject(
        "学校食堂的浪费大多来自统一的分量。饭量小的学生吃不完整份饭菜，只能把剩下的倒掉。改成按重量计价以后"
        "，每个人都会估量自己能吃多少。厨房也可以根据每天的销售记录调整采购，避免蔬菜在仓库里腐烂。",
        "校园餐厅的浪费多数源于一致的份量。食量小的同学吃不下整份餐食，只好将余下的扔掉。换成依重量收费之后"
        "，每位同学都要掂量自己可吃多少。后厨还能够依据每日的售卖数据调节进货，防止蔬菜在库房中变质。",
        "分量人人一样，是学校食堂出现浪费的主要原因。整份饭菜对饭量小的学生来说太多，剩下的就被倒了。如果计"
        "价看的是重量，大家就会先想想自己吃得了多少。有了每天的销售记录，厨房采购时心里有数，仓库的蔬菜也不"
        "会烂掉。",
        "我们学校的食堂上学期换了承包商。新来的厨师每周请学生投票，得票最少的饭菜就从菜单上撤下。窗口增加以"
        "后，排队的时间短了许多。剩饭被送到郊区的农场做肥料，种出的蔬菜又有一部分回到了厨房。",
    ),
}
