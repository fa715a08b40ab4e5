"""Saves as the transcript editor's script does."""


class Editor:
    def __init__(self, client, address):
        self.client = client
        self.page = client.get(address, follow=True)
        self.data = self.page.context["data"]
        self.rows = self.data["rows"]
        self.texts = [row["text"] for row in self.rows]

    def change(self, indexes, *new):
        """Each new sentence is its text, or a dict of what differs from the first old one."""
        old = [self.rows[index] for index in ([indexes] if isinstance(indexes, int) else indexes)]
        return {
            "old_ids": [row["id"] for row in old],
            "shown": [[row["speaker"], row["guess"]] for row in old],
            "new": [old[0] | ({"text": row} if isinstance(row, str) else row) for row in new],
        }

    def save(self, *changes, speakers=(), may_send_back=()):
        speakers = [{"old_name": old, "name": name, "role": role} for old, name, role in speakers]
        body = {"changes": changes, "speakers": speakers, "may_send_back": may_send_back}
        return self.client.post(self.page.context["save_address"], body, content_type="application/json")
