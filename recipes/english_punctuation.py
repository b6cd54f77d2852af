"""Teaches the segmenter the English punctuation that EWT has too little of.

Each function below takes real sentences, and works one such pattern into them.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from arduo_api.trees import tokens
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.syntax.parser_training.segmenter import Segmented
from arduo_services.syntax.parser_training.treebank import Paragraph

REFERENCES = """art arts para paras par sec secs sect s ss subs subsec ch chap chaps cl fig figs tab
eq eqs eqn no nos vol vols p pp pt pts reg regs sch sched ref refs app ex op ver v ed ll apt rm ste
ext tel ord res rec doc cap id ann jan feb mar apr jun jul aug sep sept oct nov dec""".split()
BEFORE_NUMBERS = (
    "approx approx appr ca c est max min abt avg incl excl esp viz cf vs i.e e.g".split()
)
UNITS = (
    "lb lbs oz ft in yd mi tsp tbsp pt qt gal hr hrs min mins sec yr yrs mo sq cu a.m p.m".split()
)
SHORT_NOUNS = "dept govt assn bldg univ corp misc temp mgmt acct amt qty appt intl natl".split()
CONNECTIVES = "e.g i.e cf viz vs esp incl excl resp a.k.a".split()
TITLES = """Mr Mrs Ms Dr Prof Gen Col Capt Lt Sgt Maj Cpl Adm Rev Fr Sr Sen Rep Gov Pres Hon St Mt Ft
Messrs Mme Supt Det Insp Asst""".split()
AFTER_NAMES = "Inc Ltd Co Corp Bros Jr Sr Esq Ph.D M.D St Ave Rd Blvd".split()
AT_ENDS = "etc. p.m. a.m. U.S. U.K. Inc. Ltd. B.C.".split()
OPENERS = "The It We They He She This These There You But In If A".split()
SPEECH = """said said asked asked shouted cried called replied answered whispered yelled screamed
exclaimed demanded added muttered wondered begged warned laughed gasped snapped roared inquired
insisted sighed sobbed pleaded protested repeated ordered""".split()
SPEECH_TAILS = [""] * 6 + "loudly,again,angrily,softly,at last,to her,at him,from the door".split(
    ","
)
CRIES = "Stop,Help,Wait,No,Yes,Look,Run,Hello,Why,What,Oh no,Come here,Look out,Really".split(",")
ROMAN = "I II III IV V VI VII VIII IX X XI XII XIV XV XIX XX XXIII".split()


class Token(NamedTuple):
    form: str
    spaced: bool = True
    """White space follows."""
    upos: str = ""
    multiword: bool = False


Tokens = list[Token]


class Punctuator:
    def __init__(self, paragraphs: Sequence[Paragraph], seed: int = 0) -> None:
        self._chance = random.Random(seed)
        self._sentences = [
            sentence
            for paragraph in paragraphs
            for sentence in paragraph
            if 3 <= len(sentence.forms) <= 18
            and sentence.text[0].isupper()
            and sentence.forms[-1] in (".", "?", "!")
        ]
        self._names = [
            form
            for sentence in self._sentences[:50_000]
            for form, upos in zip(sentence.forms, sentence.upos, strict=True)
            if upos == "PROPN" and form.istitle() and form.isalpha()
        ]

    def paragraphs(self, count: int) -> list[Segmented]:
        patterns = [
            self._reference,
            self._reference,
            self._measure,
            self._short_word,
            self._name,
            self._citation,
            self._list_item,
            self._speech,
            self._speech,
            self._ending,
            self._ending,
            self._missing_space,
        ]
        found = []
        for _ in range(count):
            sentences = self._chance.choice(patterns)()
            if self._chance.random() < 0.4:
                sentences.insert(0, self._sentence())
            if self._chance.random() < 0.4:
                sentences.append(self._sentence())
            found.append(_segmented(sentences))
        return found

    def _reference(self) -> list[Tokens]:
        """Under Art. 5, para. 2, the tenant must pay."""
        pick = self._chance.choice
        cited = self._cited()
        if self._chance.random() < 0.4:
            cited += pick(["~, ", " ", " and "]) + self._cited()
        sentence = self._sentence()
        if self._chance.random() < 0.5:
            opening = pick(
                ["Under {}~,", "In {}~,", "As {} says~,", "According to {}~,", "{} shows"]
            )
            opening = opening.format(cited)
            return [_typed(opening[0].upper() + opening[1:]) + _continued(sentence)]
        phrase = pick(["(~see {}~)", "(~{}~)", "in {}", "under {}", "on {}", "as in {} above"])
        return [_ended_with(sentence, phrase.format(cited))]

    def _measure(self) -> list[Tokens]:
        """It weighs approx. 5 kg."""
        pick = self._chance.choice
        near = f"{pick(BEFORE_NUMBERS)}. {pick(['', '', '', '$~', '£~'])}{self._number()}"
        phrase = pick(
            [
                f"{pick(['in', 'for', 'at', 'of', ''])} {near} {pick(['kg', 'km', 'days', 'ml', ''])}",
                f"with {self._number()} {pick(UNITS)}. {pick(['of water', 'to spare', 'or more'])}",
            ]
        )
        return [_ended_with(self._sentence(), phrase)]

    def _short_word(self) -> list[Tokens]:
        """The dept. will pay, e.g. for rent."""
        sentence = self._sentence()
        for place, token in enumerate(sentence[:-2]):
            if place and token.upos == "NOUN" and sentence[place + 1].form.islower():
                sentence[place] = Token(self._chance.choice(SHORT_NOUNS) + ".")
                if self._chance.random() < 0.5:
                    return [sentence]
                break
        example = self._chance.choice([self._person(), "the rent", "in winter", "salt"])
        return [_ended_with(sentence, f"(~{self._chance.choice(CONNECTIVES)}. {example}~)")]

    def _name(self) -> list[Tokens]:
        """Prof. J. K. Moreno said so."""
        pick = self._chance.choice
        initials = " ".join(pick("ABCDEFGHJKLMNPRSTW") + "." for _ in range(pick([1, 1, 2])))
        name = pick(
            [
                f"{pick(TITLES)}. {self._person()}",
                f"{pick(TITLES)}. {initials} {self._person()}",
                f"{self._person()} {initials} {self._person()}",
                f"{self._person()} {pick(AFTER_NAMES)}.",
                f"{self._person()} {pick(['v.', 'vs.'])} {self._person()}",
            ]
        )
        opening = pick(["{} says", "For {}~,", "We told {} that", "{} found that"]).format(name)
        return [_typed(opening) + _continued(self._sentence())]

    def _citation(self) -> list[Tokens]:
        """Moreno et al. [2019] found it."""
        pick, year = self._chance.choice, self._chance.randint(1950, 2026)
        authors = f"{self._person()} et al."
        if self._chance.random() < 0.3:
            return [_ended_with(self._sentence(), f"(~{authors}{pick(['~,', ''])} {year}~)")]
        date = pick(["(~{}~)", "[~{}~]", "{}", ""]).format(year)
        verb = pick(["found", "showed that", "argue that", "report", "noted how"])
        return [_typed(f"{authors} {date} {verb}") + _continued(self._sentence())]

    def _list_item(self) -> list[Tokens]:
        """IV. The tenant must pay."""
        pick, number = self._chance.choice, self._chance.randint
        marker = pick(
            [
                pick(ROMAN),
                pick(ROMAN).lower(),
                pick("ABCDEQabcd"),
                str(number(1, 30)),
                f"{number(1, 12)}.{number(1, 9)}",
            ]
        )
        return [_typed(marker + ".") + self._sentence()]

    def _speech(self) -> list[Tokens]:
        """ "Stop!" Tom shouted. But a quotation that no speaker follows ends its sentence."""
        pick = self._chance.choice
        said = pick([self._sentence()[:-1], _typed(pick(CRIES))])
        opening, closing = pick(['""', "“”", "“”", "‘’"])
        mark = pick("!?")
        if self._chance.random() < 0.4:
            mark = pick("!?.")
            after = [[], self._sentence()]
        else:
            name, verb = self._person(), pick(SPEECH)
            speaker = pick([name, name, f"Mr. {name}", f"{self._person()} {name}", "I", "she"])
            clause = pick([f"{speaker} {verb}", f"{speaker} {verb}", f"{verb} {name}"])
            after = [_typed(f"{clause} {pick(SPEECH_TAILS)}".strip() + "~.")]
        quoted = [Token(opening, False), *_glued(said), Token(mark, False), Token(closing)]
        return [quoted + after[0], *after[1:]]

    def _ending(self) -> list[Tokens]:
        """The rate rose to 3.5. The bank did nothing."""
        pick, following = self._chance.choice, self._sentence()
        if following[0].form in OPENERS and self._chance.random() < 0.3:
            return [[*self._sentence()[:-1], *_typed(f"in {pick(AT_ENDS)}")], following]
        phrase = pick(
            [
                f"{pick(['to', 'by', 'at', 'of', 'was', 'in version'])} {self._number()}",
                f"{pick(['to', 'by', 'at', 'is'])} {self._number()}{pick(['', '~%', ' kg', ' m'])}",
                f"{pick(['for', 'at'])} $~{self._number()}",
                f"in {self._chance.randint(1500, 2030)}",
                f"with {pick(['vitamin', 'plan', 'hepatitis', 'group', 'Appendix'])} {pick('ABCDE')}",
                f"in {pick(['Part', 'World War', 'phase', 'Chapter'])} {pick(ROMAN[1:])}",
                pick(["in art", "or no", "in the sec", "with a fig", "in a cap", "to the max"]),
            ]
        )
        return [_ended_with(self._sentence(), phrase, "."), following]

    def _missing_space(self) -> list[Tokens]:
        """Is it far?We can walk."""
        first = [*_glued(self._sentence()[:-1]), Token(self._chance.choice("..?!"), False)]
        return [first, self._sentence()]

    def _sentence(self) -> Tokens:
        return _tokens(self._chance.choice(self._sentences))

    def _person(self) -> str:
        return self._chance.choice(self._names)

    def _number(self) -> str:
        number = self._chance.randint
        whole = number(0, self._chance.choice([9, 9, 99, 999]))
        decimals = self._chance.choice(["", "", f".{number(0, 9)}", f".{number(0, 99):02}"])
        return f"{whole}{decimals}"

    def _cited(self) -> str:
        pick = self._chance.choice
        number = pick([self._number(), self._number(), self._number(), pick(ROMAN[1:])])
        return f"{pick([str.lower, str.title])(pick(REFERENCES))}. {number}"


def _tokens(sentence: Sentence) -> Tokens:
    found = []
    for token in tokens(sentence):
        following = sentence.text[sentence.ends[token.stop - 1] - sentence.start :][:1]
        upos, multiword = sentence.upos[token.first], token.stop - token.first > 1
        found.append(Token(token.form, not following.strip(), upos, multiword))
    return found


def _typed(text: str) -> Tokens:
    """Tokens are parted by spaces, or by ~ where no space is written."""
    found: Tokens = []
    for word in text.split():
        *glued, last = word.split("~")
        found += [*(Token(form, False) for form in glued), Token(last)]
    return found


def _glued(sentence: Tokens) -> Tokens:
    return [*sentence[:-1], sentence[-1]._replace(spaced=False)]


def _continued(sentence: Tokens) -> Tokens:
    """The sentence as the rest of another one."""
    first = sentence[0]
    if first.upos == "PROPN" or first.form == "I":
        return sentence
    return [first._replace(form=first.form.lower()), *sentence[1:]]


def _ended_with(sentence: Tokens, phrase: str, stop: str = "") -> Tokens:
    *words, last_word, own_stop = sentence
    added = _glued(_typed(phrase))
    return [*words, last_word._replace(spaced=True), *added, Token(stop or own_stop.form)]


def _segmented(sentences: Sequence[Tokens]) -> Segmented:
    text, token_ends, sentence_ends, multiword_ends = "", [], [], []
    for sentence in sentences:
        for token in sentence:
            text += token.form
            token_ends.append(len(text))
            if token.multiword:
                multiword_ends.append(len(text))
            if token.spaced:
                text += " "
        sentence_ends.append(token_ends[-1])
    return Segmented(text.rstrip(), token_ends, sentence_ends, multiword_ends)
