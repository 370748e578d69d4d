"""`/deepreview dismiss [ID…] REASON`, as people type it."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from deepreview.forges.protocol import Comment
from deepreview.forges.records import Record, Ruling
from deepreview.text.encoding import digest
from deepreview.text.strings import one_line

# A command in a code block or a hidden comment is only spoken of. So is one in a quote, whose lines start with ">".
_NOT_SAID = re.compile(r"(?ms)^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z)|<!--.*?-->|^>>>.*?^>>>")
# The reason runs to the next command, quote or end.
_COMMAND = re.compile(r"(?ims)^ {0,3}/deepreview[^\S\n]+dismiss\b:?(.*?)(?=^ {0,3}(?:/deepreview|>)|\Z)")
_ID = re.compile(r"[`#]?([0-9a-f]{6,12})`?[,:.]?", re.IGNORECASE)
_ID_LENGTH = 10
_LONGEST_REASON = 500


def commands_in(comment: Comment) -> dict[str, str]:
    """The words after each `dismiss`, by a key that holds until the comment is edited."""
    said = _NOT_SAID.sub("", comment.body.replace("\r\n", "\n").removeprefix("\ufeff"))
    commands = [" ".join(words.split()) for words in _COMMAND.findall(said)]
    return {digest(comment.id, comment.author, words)[:16]: words for words in commands}


def rule_on(key: str, words: str, author: str, records: Mapping[str, Record], here: Sequence[Record]) -> Ruling:
    """`here` has a record for each of our threads that the command may be a reply to."""
    named, reason = [], words.split()
    while reason and (found := _ID.fullmatch(reason[0])):
        wanted = found[1].lower()
        matches = [record for record in records.values() if record.id.startswith(wanted)]
        # "decade" may start a reason, but "0123456789" is a mistyped id.
        if not matches and wanted.isalpha() and len(wanted) < _ID_LENGTH:
            break
        if len(matches) != 1:
            return Ruling(command=key, refusal=f"it is not clear which finding of this pull request `{wanted}` is")
        named.append(matches[0])
        del reason[0]
    if not named:
        named = [record for record in here if record.state != "resolved"] or list(here)
        if len(named) != 1:
            return Ruling(command=key, refusal="it needs the finding's id, as in `/deepreview dismiss ID REASON`")
    if not reason:
        return Ruling(command=key, refusal="it needs a reason")
    defects = {record.same_as or record.id for record in named}
    with_copies = [record for record in records.values() if (record.same_as or record.id) in defects]
    signed = f"{one_line(' '.join(reason), _LONGEST_REASON)} (by {author})"
    return Ruling(command=key, dismissals=tuple(replace(record.subject, reason=signed) for record in with_copies))
