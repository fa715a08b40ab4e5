"""What a Chinese person's name looks like. Give these patterns simplified text."""

import re
from collections.abc import Iterator
from itertools import accumulate

from corpus.base import rjieba

NAME_TAG = "nr"  # jieba's part of speech for a person's name
PROPER_NOUN_TAGS = ("nr", "nrfg", "nrt", "ns", "nt", "nz")  # its tags for people, places and organisations

SURNAME = (
    "(?:欧阳|司马|诸葛|上官|[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖萧田董潘袁蔡蒋余于杜叶程魏苏"
    "吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫阎段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔常汤康易"
    "乔赖文施洪辛柯庄温牛樊葛邢安齐伍庞颜倪聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮纪梅童凌毕单季裴霍涂苗谷盛曲翁冉"
    "骆蓝游靳管柴鲍华喻祁蒲滕屈饶艾尤穆卓卞娄窦戚岑费卜晏席卫柏瞿褚佟臧闵邬仇栾刁巫寇桑郎甄虞敖佘邝匡鞠荆冀胥鄢谌奚粟冼蔺仝])"
)
TITLE = (
    "(?:老?(?:奶奶|爷爷|先生|太太|师傅|师父)|婆婆|阿婆|阿公|大爷|大妈|大娘|大叔|大婶|大姐|大哥|阿姨|叔叔|伯伯|老伯|女士|小姐"
    "|老师|医生|大夫|教授|校长|主任|书记|厂长|队长|村长|经理|老板|同志)"
)
# A surname with a title or a familiar prefix: 王奶奶, 王秀兰老师, 李总, 老李.
TITLED = re.compile(f"{SURNAME}(?:[\u4e00-\u9fff]{{0,2}}{TITLE}|[老总哥姐叔姨婶某]|某某)|[老小阿]{SURNAME}")
# Everyday words that jieba's dictionary tags as names.
NOT_NAMES = {
    "谢谢",
    "文明",
    "安静",
    "安保",
    "白发",
    "孙子",
    "顾客",
    "高潮",
    "祝福",
    "武功",
    "王朝",
    "段时间",
    "高中生",
    "高三",
    "白白",
    "宁可",
    "钱财",
    "余生",
    "刘海",
    "李子",
    "王权",
    "白开水",
    "白花花",
}
FULL_NAME = re.compile(f"(?P<surname>{SURNAME})(?P<given>[\u4e00-\u9fff]{{1,2}})")
# Characters that are usual in given names.
GIVEN_CHARACTER = (
    "[秀兰英华玉珍芳桂淑凤梅云霞萍琴红丽娟燕敏静艳娜莉玲芬香莲菊翠素惠慧美月花荣珠芝蓉娥娣妹爱巧彩雪婷婉倩颖琳璐瑶洁晶丹"
    "薇莹怡欣悦雅佳思诗梦雨馨蕾媛娇妮姗珊琼瑛瑾璇琪茜菲萱蕊芸芹苹荷莺虹贞姣婕妍娴姝娅婵嫦黛芙茹蕙银招盼引冬春秋夏晓小"
    "建国军民伟强勇刚平明文志永德福海林山江河金生成忠义仁礼智信孝善良才财富贵宝祥瑞庆喜寿康健安宁顺发达兴旺昌盛隆茂根"
    "树松柏森栋梁柱铁钢锋峰岩磊石波涛洪浩泽润清源泉水渊滨鹏飞龙虎彪骏鸿鹤麟杰俊豪雄武斌彬兵卫东南北中正光辉亮耀炳焕灿"
    "煜炜晖旭阳晨曦星天宇宙航凯超毅坚立新振学书宏弘广远长久恒庭家世继承传绍延守克启开先元宗祖培增进胜利功威权政治邦士"
    "子少大万有来全会友和同定吉嘉锦鑫铭钧锡镇贤哲睿博彦轩涵然昊皓晋坤乾奎魁勋诚谦亚一三凡汉京维向景敬应兆占连满保存显"
    "章凌冰雷震霖青红益乐欢宜如若心恩慈君卿相朝跃援抗农群力为雯菁璋琦玮珂瑜钰岚楠桐枫杏桃柳竹仙灵秉厚宽道本济湘淮川]"
)
USUAL_NAME = re.compile(f"{SURNAME}{GIVEN_CHARACTER}{{1,2}}")
# Few everyday words begin with these, so what the dictionary has after them is a given name.
UNAMBIGUOUS_SURNAMES = tuple("王李张刘陈杨赵吴郭郑冯邓曹蒋袁潘蔡彭吕卢姚崔廖贾邹邱薛郝龚邵徐孙")
ROLE = (
    "(?:同学|护士|记者|警官|律师|会计|院长|[局处科部班组所站]长|教练|导演|家属|女儿|儿子|老[头太汉人]|[爸妈哥姐爷奶]{1,2}"
    "|[老总工叔姨婶嫂某氏家]|某某)"
)
# These have the shape of a full name, and are none: 王老师, 李护士, 孙女婿.
NOT_A_FULL_NAME = re.compile(f"{SURNAME}(?:{TITLE}|{ROLE})|孙女[儿婿]?|孙媳妇?|孙[子女](?!{GIVEN_CHARACTER}).")
# As TITLED, but stricter, for use in running text.
ADDRESSED = re.compile(f"{SURNAME}(?:{GIVEN_CHARACTER}{{0,2}}{TITLE}|[总哥姐叔姨婶]|某某?)|[老小阿]{SURNAME}")


def is_name(text: str) -> bool:
    """Whether these words, standing alone, name a person: 张三, 王奶奶, 老李; not 方法."""
    if text in NOT_NAMES or not (FULL_NAME.fullmatch(text) or TITLED.fullmatch(text)):
        return False
    (_word, tag), *more_words = rjieba.tag(text)
    return bool(more_words) or tag.startswith(NAME_TAG) or bool(re.search(f"{TITLE}$", text))


def is_full_name(text: str) -> bool:
    """Whether these words look like a surname and a given name, and like nothing else: 王秀兰; not 胡同 or 高寿."""
    if not may_be_full_name(text):
        return False
    usual = bool(USUAL_NAME.fullmatch(text))
    if rjieba.has_word(text):
        return usual and is_tagged_as_name(text) and (len(text) > 2 or text.startswith(UNAMBIGUOUS_SURNAMES))
    return usual or (len(text) > 2 and is_tagged_as_name(text) and bool(re.fullmatch(GIVEN_CHARACTER, text[-1])))


def may_be_full_name(text: str) -> bool:
    """Enough where a name is expected: 高峰 and 王铁蛋; not 顾客 or 王老师."""
    if text in NOT_NAMES or not FULL_NAME.fullmatch(text) or NOT_A_FULL_NAME.fullmatch(text):
        return False
    if not rjieba.has_word(text) or USUAL_NAME.fullmatch(text):
        return True
    return is_tagged_as_name(text) and text.startswith(UNAMBIGUOUS_SURNAMES)


def is_tagged_as_name(text: str) -> bool:
    tags = [tag for _word, tag in rjieba.tag(text)]
    return len(tags) == 1 and tags[0].startswith(NAME_TAG)


def given_name(name: str) -> str:
    """The given name in a full name, if it has two characters. One alone is too common to search for."""
    full = FULL_NAME.fullmatch(name)
    return full["given"] if full and len(full["given"]) == 2 else ""


def stands_as_name(plain: str, start: int, end: int) -> bool:
    """Whether a known given name is said here, as in 桂芳来了; 国强 in 中国强大 is not."""
    text = plain[start:end]
    if text in NOT_NAMES or (rjieba.has_word(text) and not is_tagged_as_name(text)):
        return False
    word_edges = set(accumulate(map(len, rjieba.cut(plain)), initial=0))
    return start in word_edges and end in word_edges


def begins_with_a_word(text: str) -> bool:
    """Whether a seeming name begins with an everyday word, as 高中老师 does, and 常德来 in 我是常德来的."""
    return rjieba.has_word(text[:2]) and not text.startswith(UNAMBIGUOUS_SURNAMES) and not rjieba.has_word(text)


def likely_spans(plain: str) -> Iterator[tuple[int, int]]:
    """Where a text seems to name someone: 王秀兰, 王奶奶, 老李."""
    if not (USUAL_NAME.search(plain) or ADDRESSED.search(plain)):
        return
    tagged = rjieba.tag(plain)
    edges = list(accumulate((len(word) for word, _tag in tagged), initial=0))
    ends = set(edges)
    for (word, tag), start in zip(tagged, edges, strict=False):
        addressed = ADDRESSED.match(plain, start)
        if addressed and addressed.end() in ends and is_name(addressed[0]) and not begins_with_a_word(addressed[0]):
            yield addressed.span()
        elif tag.startswith(NAME_TAG) and is_full_name(word):
            yield start, start + len(word)
