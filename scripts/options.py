"""Parsing options of the form NAME=VALUE."""

from ..core.errors import InputError

_MOST_STEPS = 200


def parse_range(option: str, given: str) -> tuple[str, list[float]]:
    ((name, text),) = parse_pairs(option, [given]).items()
    try:
        first, last, count = (kind(part) for kind, part in zip((float, float, int), text.split(":"), strict=True))
    except ValueError:
        raise InputError(f"{option} takes NAME=FROM:TO:COUNT; got {given!r}.") from None
    if not 2 <= count <= _MOST_STEPS:
        raise InputError(f"{option} takes a COUNT from 2 to {_MOST_STEPS}; got {count}.")
    return name, [round(first + (last - first) * step / (count - 1), 12) for step in range(int(count))]


def parse_pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or []:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f"{option} takes NAME=VALUE; got {pair!r}.")
        if pairs.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name!r} two values.")
    return pairs


def parse_numbers(option: str, given: list[str] | None) -> dict[str, float]:
    numbers = {}
    for name, value in parse_pairs(option, given).items():
        try:
            numbers[name] = float(value)
        except ValueError:
            raise InputError(f"{option} {name} must be a number; got {value!r}.") from None
    return numbers
