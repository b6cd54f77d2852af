"""English words that often add nothing to what a sentence says."""

FILLER = frozenset(
    """
    absolutely actually altogether anyhow anyway basically certainly clearly completely currently
    definitely duly entirely essentially even extremely fairly frankly fully generally honestly
    indeed just kindly literally merely naturally obviously overall perhaps please presently pretty
    quite rather really simply somehow somewhat successfully surely totally truly ultimately very
    well why

    above aforementioned aforesaid hereby herein hereof hereto herewith said thereof

    able actual certain general important necessary needless particular possible present respective such
    sure true various worth

    account accordance addition amount aspect attention basis bit case circumstance connection
    course degree duration effect end event extent fact instance intent kind lot manner matter mean
    means mind moment nature number occasion order part period person point position process purpose
    reality reason reference regard relation respect sense situation sort stuff term thing time
    truth view way

    advise appear bear come concern conduct consider do emphasise emphasize get give go happen have
    inform know let make mention note perform proceed provide put say see seem speak take tell
    think undertake
    """.split()
)
"""Lemmas: hedges and intensifiers; legal pointers; and the adjectives, nouns and light verbs of
phrases such as "it is worth noting that", "on a daily basis" and "make a decision"."""
