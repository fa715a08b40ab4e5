"""What a Chinese person's name looks like. Give these patterns simplified text."""

import re

import rjieba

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
TITLED = re.compile(f"{SURNAME}(?:[\u4e00-\u9fff]{{0,2}}{TITLE}|[老总哥姐叔姨婶某]|某某)|[老小阿]{SURNAME}")
# Everyday words that jieba's dictionary tags as names.
NO_NAMES = {
    "谢谢",
    "文明",
    "安静",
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
}
FULL = re.compile(f"{SURNAME}[\u4e00-\u9fff]{{1,2}}")


def is_name(text: str) -> bool:
    """Whether these words, standing alone, name a person: 张三, 王奶奶, 老李; not 方法."""
    if text in NO_NAMES or not (FULL.fullmatch(text) or TITLED.fullmatch(text)):
        return False
    words = rjieba.tag(text)
    return len(words) > 1 or words[0][1].startswith("nr") or bool(re.search(f"{TITLE}$", text))
