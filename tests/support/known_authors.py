"""Generated page histories, in which each word's author is known."""

import random
from itertools import accumulate

# As in prose, a few words are most of the text, so that unrelated sentences have some in common.
_VOCABULARY = [f"w{rank}" for rank in range(3000)]
_WEIGHTS = list(accumulate(1 / (rank + 1) for rank in range(3000)))


class GeneratedPage:
    """Paragraphs of sentences of (word, the revision that wrote it)."""

    def __init__(self, seed, edits):
        self.random = random.Random(seed)
        self.texts = []
        self.paragraphs = [self._paragraph() for _ in range(4)]
        self._save()
        kinds = [self._insert] * 4 + [self._delete, self._reword, self._move, self._vandalise] * 2
        while len(self.texts) < edits:
            self.random.choice(kinds)()
            self._save()

    def authors(self):
        return [author for p in self.paragraphs for sentence in p for _, author in sentence]

    def _text(self):
        return "\n\n".join(
            " ".join(" ".join(word for word, _ in sentence) + "." for sentence in paragraph)
            for paragraph in self.paragraphs
        )

    def _save(self):
        self.texts.append(self._text())

    def _words(self, fewest, most):
        count = self.random.randint(fewest, most)
        words = self.random.choices(_VOCABULARY, cum_weights=_WEIGHTS, k=count)
        return [(word, len(self.texts) + 1) for word in words]

    def _paragraph(self):
        return [self._words(6, 25) for _ in range(self.random.randint(2, 6))]

    def _level(self, level):
        """The page's paragraphs, a paragraph's sentences, or a sentence's words."""
        items = self.paragraphs
        for _ in range(level):
            items = self.random.choice(items)
        return items

    def _put(self, level, new):
        items = self._level(level)
        at = self.random.randint(0, len(items))
        items[at:at] = new

    def _cut(self, level, most):
        items = self._level(level)
        count = min(self.random.randint(1, most), len(items) - 1)
        at = self.random.randint(0, len(items) - count)
        cut, items[at : at + count] = items[at : at + count], []
        return cut

    def _insert(self):
        level = self.random.randrange(3)
        self._put(level, [[self._paragraph()], [self._words(6, 25)], self._words(1, 6)][level])

    def _delete(self):
        level = self.random.randrange(3)
        self._cut(level, (1, 2, 5)[level])

    def _reword(self):
        sentence = self._level(2)
        at = self.random.randrange(len(sentence))
        sentence[at : at + self.random.randint(1, 3)] = self._words(1, 3)

    def _move(self):
        level = self.random.randrange(3)
        self._put(level, self._cut(level, (2, 2, 8)[level]))

    def _vandalise(self):
        """Half of the reverts also add something, so that no earlier text is the same."""
        good = [[list(sentence) for sentence in paragraph] for paragraph in self.paragraphs]
        for _ in range(self.random.randint(1, 2)):
            if self.random.random() < 0.3:
                self.paragraphs = [[self._words(1, 8)]]
            else:
                self.random.choice([self._insert, self._delete, self._reword])()
            self._save()
        self.paragraphs = good
        if self.random.random() < 0.5:
            self._insert()
