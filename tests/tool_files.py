"""Small invented files in the layouts of real tools."""

import json

from tests.scenes import srt

ASK, MILL, SHIFT = "您在哪个厂上班", "我在纺织厂挡车", "三班倒干了二十年"


def as_json(data):
    return json.dumps(data, ensure_ascii=False, indent=1)


def timed_lines(start, end, speaker, unit=1):
    lines = [(ASK, 2000, 3800, 0), (MILL, 4200, 6000, 1)]
    return [{"text": text, start: begin / unit, end: stop / unit, speaker: who} for text, begin, stop, who in lines]


def rewrite(text, name="rewrite"):
    return {"from_name": name, "to_name": "text", "type": "textarea", "value": {"text": [text]}}


def task(number, text, annotations=(), predictions=()):
    return {"id": number, "data": {"text": text}, "annotations": list(annotations), "predictions": list(predictions)}


FUNASR_LINES = timed_lines("start", "end", "spk")
FILES = {
    "prefixes.srt": srt(f"[SPEAKER_00]: {ASK}", f"[SPEAKER_01]: {MILL}", SHIFT),
    "dashes.srt": srt(f"-{MILL} -{SHIFT}", "-5度也得去"),
    "rolling.srt": srt(ASK, f"{ASK}\n{MILL}", MILL, f"{MILL}\n{SHIFT}"),
    "layers.ass": "[Script Info]\n[Events]\n"
    f"Dialogue: 0,0:00:02.00,0:00:04.00,Glow,,0,0,0,,{{\\bord4}}{MILL}\n"
    f"Dialogue: 1,0:00:02.00,0:00:04.00,Default,,0,0,0,,{MILL}\n"
    f"Dialogue: 0,0:00:04.00,0:00:06.00,Default,,0,0,0,,{MILL}\n",
    "song.lrc": f"[ar:无名]\n[offset:+500]\n[00:02.50][00:09.50]{MILL}\n[00:04.50]<00:04.50>{SHIFT}\n[00:07.00]\n",
    "headings.txt": f"[00:02 张三]\n{ASK}？\n\n[00:04 李四]\n{MILL}。\n",
    "magicdata.txt": f"[2.0,3.8]\tG01\t男,普通话\t{ASK}\n[3.8,4.2]\t0\tnone\t[ENS]\n"
    f"[4.2,6.0]\tG02\t女,普通话\t[LAUGHTER]{MILL}+\n",
    "talk.cha": "@UTF8\n@Begin\n@Participants:\tINV Investigator,\n\tPAR Participant\n"
    "*INV:\t您 在 哪个 厂 上班 ? \x152000_3800\x15\n%mor:\tpro|您\n*PAR:\txxx .\n"
    "*PAR:\t&-呃 <我 在> [/] 我 在 (.) &+纺 纺织厂 &=laughs\n\t挡车@d +... \x154200_6000\x15\n@End\n",
    "sensevoice.json": as_json([{"key": "a", "text": f"<|zh|><|SAD|><|Speech|><|withitn|>{MILL}。"}]),
    "paraformer.json": as_json(
        [{"key": "a", "text": "挡 车 ok 吧", "timestamp": [[900, 1100], [1100, 1300], [2000, 2300], [2300, 2500]]}]
    ),
    "funasr.json": as_json([{"key": key, "text": ASK + MILL, "sentence_info": FUNASR_LINES} for key in "甲乙"]),
    "funasr-0.json": as_json({"text": ASK + MILL, "sentences": FUNASR_LINES}),
    "dashscope.json": as_json(
        {
            "file_url": "a.wav",
            "transcripts": [{"text": ASK + MILL, "sentences": timed_lines("begin_time", "end_time", "speaker_id")}],
        }
    ),
    "wenet.json": as_json(
        {"audios": [{"aid": aid, "segments": timed_lines("begin_time", "end_time", "spk", 1000)} for aid in "XY"]}
    ),
    "whisper.csv": f'start,end,text\n2000,3800,"{ASK}"\n4200,6000,"{MILL}"\n',
    "project-1.json": as_json([task(7, f"呃{MILL}。", [{"completed_by": 2, "result": [rewrite(f"{MILL}。")]}])]),
}
