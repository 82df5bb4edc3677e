def values(tables, column, table="t"):
    """A column as a list, with None for missing."""
    series = tables[table][column]
    return series.astype(object).where(series.notna(), None).tolist()


def doubts(tables):
    return [(decision.kind, decision.column) for decision in tables.decisions if decision.ambiguous]


def kinds(tables):
    return [decision.kind for decision in tables.decisions]
