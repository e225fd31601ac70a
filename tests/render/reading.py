"""HTML as a reader gets it."""

from html.parser import HTMLParser

HOSTILE = "<img src=x>&\x1b[2J\x07\u202e'\"]]>"


class Html(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self._elements, self._open = set(), "", [], []
        self.feed(str(html))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._elements.append((tag, dict(attrs).get("class", "").split(), []))
        self._open.append(self._elements[-1])

    def handle_endtag(self, tag):
        while self._open.pop()[0] != tag:
            pass

    def handle_data(self, data):
        self.text += data
        for _, _, texts in self._open:
            texts.append(data)

    def of_class(self, name):
        return ["".join(texts).strip() for _, classes, texts in self._elements if name in classes]

    def of_tag(self, name):
        return ["".join(texts).strip() for tag, _, texts in self._elements if tag == name]
