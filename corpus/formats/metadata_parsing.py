"""Parses a document's metadata, such as age, duration and consent, from the words that people type for it."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.formats.tables import columns
from corpus.text import timestamps
from corpus.text.characters import NARROW, simplified
from corpus.text.consent import GIVEN, WITHDRAWN
from corpus.text.history_schema import OLDEST, DocumentMetadata
from corpus.text.records import MAX_NAME, MAX_SENTENCE, validate_text

# Each field, and the headings that stand for it.
NAMES = {
    "document": "document file_id document_id doc_id doc file file_name name id title "
    "文档 文件 文件名 文档名 文档名称 文档编号 名称 编号 标题",
    "source": "source url link address 来源 出处 链接 网址 视频链接",
    "uploader": "uploader channel 上传者 发布者 up主",
    "duration_s": "duration duration_s seconds length 时长 视频时长 录音时长",
    "topics": "topics topic 主题 话题",
    "age": "age speaker_age 年龄 说话人年龄 受访者年龄",
    "gender": "gender sex speaker_gender 性别",
    "region": "region area 地区 地域 籍贯",
    "consent": "consent consented consent_given informed_consent 知情同意 是否知情同意 知情同意书 知情同意情况 "
    "是否签署知情同意书 同意 是否同意 是否授权 是否已授权 授权情况",
    "licence": "licence license terms 许可 许可证 许可协议 授权 授权方式 版权",
    "note": "note notes remarks 备注 说明",
}
UNKNOWN = {"-", "—", "?", "/", "na", "n/a", "unknown", "missing", "未知", "不详", "缺失"}
GENDERS = {"female": "f woman 女 女性", "male": "m man 男 男性", "other": "其他"}
CONSENTS = {
    GIVEN: "yes y true 1 granted 是 有 同意 已同意 已授权 书面同意 口头同意 已获得 已签署 √ ✓",
    WITHDRAWN: "no n false 0 refused revoked 否 不同意 未同意 未授权 不授权 未签署 拒绝 撤回 已撤回 撤销 已撤销 × ✗",
}
# Under any heading, these can only be about consent.
REFUSALS = "withdrawn revoked 不同意 未同意 未授权 不授权 撤回 已撤回 撤回同意 已撤销"
WITHDRAWAL = re.compile(
    "(?:撤回|撤销)了?(?:知情)?(?:同意|授权)|不同意(?:公开|使用|发布)|consent withdrawn|withdrew consent"
)
# Under a heading that may be about consent, these are a no in other words. 未经许可不得转载 is a licence.
NO_IN_OTHER_WORDS = re.compile(
    r"^(?:(?:否|不|不行|不可以?|no)\b|[❌✘✕×✗])"  # 否（电话告知）
    r"|(?<!不可)撤[回销]|拒绝|反对|withdr|revoked|refus|declined|denied"  # 家属反对
    # 未获得授权, 不愿意公开
    r"|(?:不|未|没有?|无)(?:获得?|取得|予)?(?:同意|授权|允许|愿意|签[署字]?|公开)(?:公开|使用|发布)?\b"
)
NONE = ("无", "没有")
PERMISSION = re.compile("授权|许可")
MAY_BE_CONSENT = re.compile(
    "同意|授权|许可|版权|知情|撤回|撤销|拒绝|退出|公开|使用|可用|发布|允许|共享|签署|签字|伦理"
    "|consent|permi|agree|allow|authori|licen|terms|withdr|revok|refus|opt.?(?:in|out)|public|publish|share|signed"
)
# 1小时5分30秒, 1h 5min
SPELLED_DURATION = re.compile(
    r"(?:(\d{1,4}) ?(?:h|小?时) ?)?"  # hours
    r"(?:(\d{1,6}(?:\.\d+)?) ?(?:m|min|分钟?) ?)?"  # minutes
    r"(?:(\d{1,8}(?:\.\d+)?) ?(?:s|sec|秒钟?))?"  # seconds
)


def parse(typed: Mapping[str, str]) -> dict[str, Any]:
    """The values of the fields that are named. An empty one means "not known"."""
    values = {}
    for name, text in typed.items():
        text = validate_text(text.strip(), MAX_SENTENCE if name in ("source", "licence", "note") else MAX_NAME)
        if not text or text.translate(NARROW).casefold() in UNKNOWN:
            values[name] = getattr(DocumentMetadata(), name)
        else:
            parser = PARSERS.get(name, str)
            values[name] = parser(text)
    return values


def consent_in(text: str) -> str:
    """What a yes or a no would mean as consent; empty for any other text."""
    return _value_spelled(text.strip(), CONSENTS)


def _value_spelled(text: str, spellings: Mapping[str, str]) -> str:
    """The value of which the text is a spelling; empty if there is none."""
    plain = _plain(text)
    for value, words in spellings.items():
        if plain == value or plain in words.split():
            return value
    return ""


def says_no(text: str) -> bool:
    return consent_in(text) == WITHDRAWN or bool(NO_IN_OTHER_WORDS.search(_plain(text.strip())))


def consent_of_row(row: Mapping[str, str], roles: Mapping[str, str]) -> dict[str, str]:
    """The cells that give a row's consent, by their column. A yes or no under a heading that only might be about
    consent is refused, since taking it either way could release a speaker who has said no."""
    cells = {}
    for column, text in row.items():
        heading = _plain(column)
        is_consent_column = columns.find([column], {"consent": NAMES["consent"]})
        # 授权 heads a column of licences, or one of yes and no.
        is_permission_column = column == roles.get("licence") and PERMISSION.search(heading)
        if is_consent_column or (is_permission_column and consent_in(text)):
            cells[column] = text
        elif _may_be_consent(heading, _plain(text.strip())):
            message = _(
                "“{text}” under “{column}” may be about consent. If it is, name the column “consent” and put yes for "
                "given and no for withdrawn. If not, remove it.",
                text=excerpt(text),
                column=excerpt(column),
            )
            raise Refusal(message)
    return cells


def _may_be_consent(heading: str, text: str) -> bool:
    if text in REFUSALS.split() or WITHDRAWAL.search(text) or (text in NONE and PERMISSION.search(heading)):
        return True
    return bool(MAY_BE_CONSENT.search(heading) and (consent_in(text) or says_no(text)))


def _parse_licence(text: str) -> str:
    if consent_in(text) or says_no(text):
        raise Refusal(_("“{text}” is not a licence. Record it as the consent.", text=excerpt(text)))
    return text


def _plain(text: str) -> str:
    return simplified(text).translate(NARROW).casefold()


def _parse_duration(text: str) -> float:
    if spelled := SPELLED_DURATION.fullmatch(_plain(text)):
        hours, minutes, seconds = (float(part or 0) for part in spelled.groups())
        return sum((hours * 3600, minutes * 60, seconds))
    duration_ms = timestamps.from_cell(text)
    if text.startswith("-") or duration_ms is None:
        raise Refusal(_("“{text}” is not a duration. Give seconds, or a time such as 13:01.", text=excerpt(text)))
    return duration_ms / 1000


def _parse_age(text: str) -> int:
    age = re.fullmatch(r"(?P<years>\d{1,3})(?:\.0)? ?(?:周?岁|years?)?", _plain(text))
    if not age or int(age["years"]) > OLDEST:
        raise Refusal(_("“{text}” is not an age. Give a whole number of years.", text=excerpt(text)))
    return int(age["years"])


def parse_topics(text: str) -> tuple[str, ...]:
    topics = (topic.strip() for topic in re.split(r"[,，、;；|/\n]", text))
    return tuple(dict.fromkeys(topic for topic in topics if topic))


def _parse_choice(spellings: Mapping[str, str], text: str) -> str:
    if value := _value_spelled(text, spellings):
        return value
    raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(text), known=", ".join(spellings)))


PARSERS: dict[str, Callable[[str], Any]] = {
    "duration_s": _parse_duration,
    "age": _parse_age,
    "topics": parse_topics,
    "gender": partial(_parse_choice, GENDERS),
    "consent": partial(_parse_choice, CONSENTS),
    "licence": _parse_licence,
}
