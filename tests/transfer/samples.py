"""JSON Lines to import."""

import json


def jsonl(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def numbered(first, last):
    """An export of the entries `first`-0 to `last`-0."""
    return "".join(f'{{"id":"{n}-0","fields":{{"n":"{n}"}}}}\n' for n in range(first, last + 1))
