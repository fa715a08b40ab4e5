"""Finds a table's columns by their usual Chinese and English names."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from corpus.text.characters import INVISIBLE, NARROW, simplified

# Where a row has several names for one role, the earliest here wins and the rest are kept as extras.
ROLES = {
    "id": "id sentence_id utt_id utterance_id 编号 序号 句子编号 句子id",
    "document": "document file_id document_id doc_id doc file file_name 文档 文件 文件名 文档编号 文件编号 文档名",
    "speaker": "speaker speaker_id spk 说话人 说话者 发言人 发言者 讲述人 讲话人 角色",
    "spoken_text": "spoken_text spoken spoken_sentence origin_content 口语 口语文本 口语原文 口语句子 口语句 口语原句 "
    "原句 原文 原话 原始文本 原始句子 转写 转写文本 转写内容 转录文本 text sentence utterance transcript transcription "
    "content 句子 文本 内容 发言内容 字幕 original original_text source_text source src input",
    "written_text": "written_text written written_sentence formal_content rewrite rewritten 书面语 书面 书面文本 "
    "书面语文本 书面句子 书面语句子 书面语改写 书面改写 改写 改写后 改写结果 改写文本 修改后 corrected correction "
    "ref reference target_text target tgt output",
    "error_type": "error_type error_types error_labels 错误类型 错误类别 错误标签 labels label 标签",
    "spans": "spans",
    "annotator": "annotator reviewer 标注者 标注员 标注人 标注人员 审校人",
    "context": "context 上下文 语境",
    "start": "start_ms start start_time begin begin_time 开始时间 起始时间 开始",
    "end": "end_ms end end_time 结束时间 结束",
    "split": "split subset 划分 数据集",
}


@lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    """A column's name without what people vary: script, width, case, spaces and separators."""
    return re.sub(r"[\s_*:-]", "", simplified(key).translate(NARROW | INVISIBLE)).casefold()


def find(keys: Iterable[str], roles: Mapping[str, str] = ROLES) -> dict[str, str]:
    """The key for each role that the keys fill. A remark in brackets, as in 错误类型（1-4）, does not count."""
    backwards = list(keys)[::-1]  # so that the first of two like keys wins
    by_spelling = {re.sub(r"\([^()]*\)$", "", plain_key(key)): key for key in backwards}
    by_spelling |= {plain_key(key): key for key in backwards}
    key_by_role: dict[str, str] = {}
    for role, names in roles.items():
        if key := next((by_spelling[name] for name in _spellings(names) if name in by_spelling), None):
            key_by_role[role] = key
    return key_by_role


@lru_cache(maxsize=64)
def _spellings(names: str) -> list[str]:
    return [plain_key(name) for name in names.split()]


def assign_roles(keys: Iterable[str], choices: Mapping[str, str]) -> dict[str, str]:
    """As `find`, but the user's choices (role → column) come first."""
    keys = list(keys)
    by_name = {plain_key(key): key for key in keys} | {key: key for key in keys}
    chosen = {role: by_name.get(name) or by_name.get(plain_key(name)) for role, name in choices.items()}
    detected = find(key for key in keys if key not in chosen.values())
    return {role: key for role, key in (detected | chosen).items() if key}
