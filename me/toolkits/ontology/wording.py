"""The graph's answers as text, for the model and the command line alike."""

from collections import defaultdict
from pathlib import Path

from me.text import counted, one_line
from me.toolkits.ontology.graph import Data


def spell_totals(totals: Data) -> str:
    entities = f"{totals['entities']:,} {'entity' if totals['entities'] == 1 else 'entities'}"
    others = f", and {totals['mentioned']:,} more mentioned" * bool(totals["mentioned"])
    records, doubtful = counted(totals["records"], "record"), counted(totals["doubtful"], "pair")
    return f"{records} in {entities}{others}; {doubtful} to review."


def spell_sources(sources: list[Data]) -> str:
    return "\n".join(f"{it['source']}  {counted(it['records'], 'record')}  {it['file']}" for it in sources)


def spell_brief(entity: Data) -> str:
    size = counted(entity["size"], "record") if entity["size"] else "only mentioned"
    return f"{one_line(entity['name'])} ({entity['kind']} {entity['id']}, {size})"


def spell_link(link: Data) -> str:
    arrow = f"{link['type']} →" if link["direction"] == "out" else f"← {link['type']}"
    return f"{arrow} {one_line(link['name'])} ({link['kind']} {link['id']}) [{link['origin']}]"


def spell_links(entity: Data) -> list[str]:
    more = [f"and {counted(entity['more_links'], 'more link')}"] * bool(entity["more_links"])
    return [*map(spell_link, entity["links"]), *more]


def spell_hits(hits: list[Data]) -> str:
    return "\n".join("\n  ".join([spell_brief(hit), *spell_links(hit)]) for hit in hits) or "Nothing matches."


def spell_origin(record: Data) -> str:
    return f"{Path(record['file']).name}, {record['place']}"


def spell_cells(record: Data) -> str:
    return one_line(" · ".join(f"{name}: {one_line(text, 120)}" for name, text in record["cells"].items()), 1_000)


def spell_record(record: Data) -> str:
    return f"{record['id']} [{spell_origin(record)}] {spell_cells(record)}"


def spell_merge(merge: Data) -> str:
    score = "" if merge["score"] is None else f"{merge['score']:.2f}, "
    return f"{' + '.join(merge['records'])}: {score}{merge['why']}"


def spell_entity(entity: Data) -> str:
    unshown = max(entity["size"] - len(entity["records"]), 0)
    parts = {
        "Records": [*map(spell_record, entity["records"]), *[f"and {unshown:,} more"] * bool(unshown)],
        "Merges": list(map(spell_merge, entity["merges"])),
        "Links": spell_links(entity),
    }
    return "\n".join([spell_brief(entity), *("\n  ".join([title, *lines]) for title, lines in parts.items() if lines)])


def spell_doubtful(pairs: list[Data]) -> str:
    spelled = ("\n  ".join([f"{it['score']:.2f}, {it['why']}", *map(spell_record, it["records"])]) for it in pairs)
    return "\n".join(spelled) or "No pair is in doubt."


def spell_walk(steps: list[Data], limit: int) -> str:
    onward = defaultdict(list)
    for step in steps[1:]:
        onward[step["from"]].append(step)

    def below(entity: Data) -> list[str]:
        return [line for it in onward[entity["id"]] for line in ["  " * it["depth"] + spell_link(it), *below(it)]]

    cut = [f"Stopped at {limit:,} entities."] * (len(steps) >= limit)
    return "\n".join([spell_brief(steps[0]), *(below(steps[0]) or ["  No links."]), *cut])
