"""The sounds and words that only fill a pause, as the sources of regular expressions."""

HESITATION = "嗯|呃(?!逆)"
EXCLAMATION = "[哎唉][呀呦哟]"
LAUGHTER = "哈{2,}|呵{2,}|嘿{2,}"
INTERJECTION = "哎[呀呦哟]?|唉[呀呦]?|诶|欸|哦+|噢+|啊+"
HEDGE = "额|那个|这个|就是|那啥|怎么说呢|然后呢"
