"""Real prose, written for these tests. The verdict knows words, so made-up ones cannot test it."""

ARTICLE_EN = (
    "The harbour office said on Monday that the east pier will close for repairs, which should take about"
    " 6 weeks. Divers found during a routine check that the timber piles under the pier are badly worn. "
    "While the work lasts, all ferries will use the west pier, and the timetable stays the same. The "
    "office advised passengers to leave home early and to follow the signs. Shop owners nearby fear that "
    "trade will fall, so a free bus is to run between the two piers. Their spokesman, Daniel Morrow, said"
    " the plan was a good start. When the work ends, the pier will also have a ramp and a shelter from "
    "the rain. Many people who take the ferry every day said that safety matters more than comfort."
)
ARTICLE_ZH = (
    "镇文化站昨天宣布，老戏台将从下月起封闭修缮，工期约6周。工匠在例行检查中发现，戏台的木梁已经严重腐朽，"
    "继续使用存在安全隐患。修缮期间，所有演出改在中心小学的礼堂举行，场次保持不变。文化站提醒观众提前到场，"
    "并留意门口的告示。附近摊主担心客流减少，文化站表示可以酌情减免摊位费。站长周明远说，修缮会尽量保留原有的"
    "彩绘。工程完工后，戏台还将增设坡道和雨棚。不少常年看戏的老人对此表示理解，他们说，安全比方便更重要。"
)
NEWS_ZH = "本报青溪5月12日电 （记者林晓棠）" + ARTICLE_ZH
NEWS_EN = ARTICLE_EN + "\n(Reporting by Ann Vale)"

LEASE = (
    "The tenant shall pay the rent on the first day of each month. The tenant shall keep the flat clean "
    "and shall report any damage to the landlord without delay. The landlord shall repair the roof, the "
    "walls and the heating, and must give notice before any visit. The tenant must not let the flat to "
    "anyone else. Either party may end this lease by written notice. The deposit shall be returned when "
    "the keys are handed back and the flat has been inspected. Any dispute goes to the local court."
)
SIGNATURE = (
    "\n\nKind regards,\nThe front desk, Harbour Lane Clinic\nWe are open on weekdays from early morning "
    "until the evening, and on the first weekend of the month. Parking is free behind the building, and "
    "the bus stops at the door. Bring your card and a list of the medicines that you take, and arrive a "
    "little early so that we have time to check your details. Children are welcome in the waiting room, "
    "where there are books and toys for them, and a quiet corner for anyone who needs one."
)

HARMLESS_EDITS = {
    ARTICLE_EN: [
        ("advised", "urged"),
        ("routine", "regular"),
        ("said the plan", "stated that the plan"),
        ("timetable", "timetabel"),
        ("a ramp", "the ramp"),
        ("two piers", "2 piers"),
    ],
    ARTICLE_ZH: [
        ("提醒", "建议"),
        ("昨天宣布", "昨天表示"),
        ("例行检查", "例行捡查"),
        ("小学的礼堂", "小学礼堂"),
        ("已经严重", "已严重"),
    ],
}
CHANGED_FACTS = {
    ARTICLE_EN: [
        ("about 6", "about 8"),
        ("weeks", "months"),
        ("Monday", "Friday"),
        ("Morrow", "Brown"),
        ("Daniel", "Daniela"),
        ("will close", "will not close"),
        ("will use", "may use"),
        ("will fall", "will rise"),
        ("all ferries", "some ferries"),
        ("the west pier", "the north pier"),
        ("badly worn", "nicht badly worn"),
        ("matters more", "matters less"),
    ],
    ARTICLE_ZH: [
        ("约6周", "约8周"),
        ("6周", "6天"),
        ("下月", "明年"),
        ("周明远", "周明德"),
        ("存在安全", "不存在安全"),
        ("可以酌情", "必须酌情"),
        ("客流减少", "客流增加"),
        ("所有演出", "部分演出"),
        ("木梁", "地基"),
    ],
}
