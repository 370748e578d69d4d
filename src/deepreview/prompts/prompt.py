"""Chooses the sections of each kind of prompt."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from deepreview.model.answers import Stance
from deepreview.model.change import Change, FileChange
from deepreview.model.rules import Section
from deepreview.model.task import Row, Task
from deepreview.prompts import material
from deepreview.prompts.instructions import policy_sections, show_section
from deepreview.prompts.precompute import OUTPUT_CAP, shortened
from deepreview.prompts.sections import (
    DEFAULT_WINDOW,
    AnySection,
    OptionalSection,
    Prompt,
    PromptSection,
    assemble,
    listing,
    paragraphs,
)
from deepreview.prompts.templates import wording
from deepreview.text.strings import fenced, one_line

if TYPE_CHECKING:
    from deepreview.prompts.code_context import CodeContext

__all__ = ["DEFAULT_WINDOW", "Prompt", "Prompter"]

# In `plan`, the characters of a task's files that are inlined. The host opens the rest itself.
HOST_GROUP_CAP = 100_000
HOST_FILE_CAP = 400_000
UNCHANGED_CAP = 40_000
_LIST_CAP = 40_000
_RELATED_CAP = 40_000
# What splitting sets aside for the role, the bar, the stance and the answer format. It is a number and not their
# length, so that rewording them moves no boundary between parts and ends no pass.
_ROOM_FOR_OUR_WORDS = 4_943


class Prompter:
    """Writes the prompts of one run, and renders each file once however many tasks show it."""

    def __init__(self, change: Change, hints: Sequence[Section] = ()) -> None:
        self.change = change
        # By `Rule.precompute`. Filled in once it is known which tasks are pending.
        self.precomputed: Mapping[str, str] = {}
        self._hints = hints
        self._files: dict[FileChange, str] = {}
        self._host_starts: dict[str, str] = {}
        self._host_changes: dict[tuple[FileChange, ...], str] = {}
        self._unchanged: dict[tuple[tuple[str, ...], int], str] = {}

    def for_reviewer(self, task: Task, stance: Stance, earlier: str = "", window: int | None = None) -> Prompt:
        """`earlier` is what earlier rounds left. `window` keeps the optional context in proportion to the room."""
        adversary = wording("adversary") if stance == "adversarial" else ""
        shared = self._start(task, paragraphs(_role("reviewer_edits"), wording("bar"), adversary), window)
        if task.rule.is_general:
            shared.append(OptionalSection("recurring patterns", _LIST_CAP, self._recurring))
        ending = [PromptSection("earlier findings", earlier), PromptSection("answer format", wording("answer"))]
        return assemble(shared, [*self._code(task), *self._other_files(task), *ending], window)

    def about_task(self, task: Task, question: str, window: int | None = None) -> Prompt:
        """Another question about a task's code. `question` ends with the format of its answer."""
        shared = self._start(task, _role("reviewer_edits"), window)
        return assemble(shared, [*self._code(task), PromptSection("question", question)], window)

    def for_host(self, task: Task) -> str:
        if task.files not in self._host_changes:
            self._host_changes[task.files] = self._capped_change(task.files)
        # Tasks of one rule start alike, unless its instructions name their file.
        key = task.id if "{file_path}" in task.rule.instructions else task.basis
        if key not in self._host_starts:
            start = self._start(task, paragraphs(_role("host_edits"), wording("bar")), None)
            self._host_starts[key] = assemble(start, [], None).text
        others = self._other_files(task)
        context = assemble([], others, None).text if others else ""
        ending = wording("host_ending").replace("{id}", task.id)
        return f"{self._host_starts[key]}{self._host_changes[task.files]}\n\n{context}{ending}\n"

    def show(self, task: Task, file: FileChange) -> str:
        if not task.abridged and file.path not in task.excerpts:
            return self._whole(file)
        layout = material.as_diff if task.abridged else material.excerpt
        return layout(file, self.rows(task, file))

    def rows(self, task: Task, file: FileChange) -> Sequence[Row]:
        """The lines of a file that a task shows, where it does not show the file whole."""
        if file.path in task.excerpts:
            return task.excerpts[file.path]
        if task.abridged:
            return self._code_context.rows(file, among=task.files)
        # A rule may be about any line of a file, and so may a review of files that were named.
        return material.changed_rows(file, everything=bool(task.rule.source) or self.change.named)

    def fixed_length(self, task: Task) -> int:
        """The length of what every part of a task repeats, less what may differ from run to run."""
        return _ROOM_FOR_OUR_WORDS + len(paragraphs(*(section.text for section in policy_sections(task))))

    def command_output(self, task: Task, window: int | None) -> str | None:
        """The output of the rule's precompute command, of which a small window takes a third of its size."""
        output = self.precomputed.get(task.rule.precompute or "")
        if output and window and window // 3 < OUTPUT_CAP:
            return shortened(output, window // 3)
        return output

    @cached_property
    def _code_context(self) -> "CodeContext":
        # Imported here, since `plan` needs no syntax and must start fast.
        from deepreview.prompts.code_context import CodeContext

        return CodeContext(self.change)

    def _start(self, task: Task, our_words: str, window: int | None) -> list[AnySection]:
        output = self.command_output(task, window)
        precomputed = "" if output is None else paragraphs(wording("precomputed"), fenced(output))
        return [
            PromptSection("instructions", our_words),
            *policy_sections(task),
            PromptSection("precompute output", precomputed),
        ]

    def _code(self, task: Task) -> list[AnySection]:
        shown = paragraphs(
            self._change_heading(task.files),
            wording("change_abridged") if task.abridged and task.files else "",
            wording("change_part") if task.part_of else "",
            *(self.show(task, file) for file in task.files),
            listing(wording("change_unshown"), task.unshown, _LIST_CAP),
        )
        sections: list[AnySection] = [PromptSection("change", shown)]
        if task.left_out:
            sections.append(OptionalSection("related code", _RELATED_CAP, partial(self._related, task)))
        return sections

    def _related(self, task: Task, room: int) -> str:
        in_part = [file for file in task.files if task.abridged or file.path in task.excerpts]
        return self._code_context.related(task, {file.path: self.rows(task, file) for file in in_part}, room)

    def _recurring(self, room: int) -> str:
        text = paragraphs(*map(show_section, self._hints))
        return text if len(text) <= room else ""

    def _other_files(self, task: Task) -> list[AnySection]:
        sections: list[AnySection] = []
        if task.rule.all_changed_filenames:
            sections.append(OptionalSection("other changed files", _LIST_CAP, partial(self._other_changed, task)))
        if task.unchanged:
            render = partial(self._unchanged_files, task.unchanged)
            sections.append(OptionalSection("unchanged files", UNCHANGED_CAP * 2, render))
        if task.known:
            found = [f"{path}: {one_line(title, 200)}" for path, title in task.known]
            sections.append(OptionalSection("check findings", _LIST_CAP, partial(listing, wording("known"), found)))
        return sections

    def _other_changed(self, task: Task, room: int) -> str:
        own, deleted = set(task.paths), wording("file_deleted")
        others = [file for file in self.change.files if file.path not in own]
        names = [file.path if file.new else f"{file.path} ({deleted})" for file in others]
        return listing(wording("other_changed"), names, room)

    def _unchanged_files(self, paths: tuple[str, ...], room: int) -> str:
        """Half of the room is for contents, and half for the names of the rest."""
        if (paths, room) not in self._unchanged:
            shown, left = [], room // 2
            for path in paths:
                file = self.change.look_up(path)
                text = material.whole(file) if file and file.new and material.text_length(file) < left else None
                if text is None or len(text) > left:
                    break
                shown.append(text)
                left -= len(text)
            inlined = paragraphs(wording("unchanged"), *shown)
            rest = listing(wording("unchanged_listed"), paths[len(shown) :], room - len(inlined) - 2)
            self._unchanged[paths, room] = paragraphs(inlined, rest)
        return self._unchanged[paths, room]

    def _whole(self, file: FileChange) -> str:
        if file not in self._files:
            # From a copy, whose lines are freed at once: holding those of thousands of files is slow.
            self._files[file] = material.whole(replace(file))
        return self._files[file]

    def _change_heading(self, files: Sequence[FileChange]) -> str:
        if not files:
            return wording("change_empty")
        if commit := self.change.tree.commit:
            return f"{wording('change')} {wording('change_committed', commit=commit[:12])}"
        return (
            wording("change") if material.is_on_disk(self.change) else f"{wording('change')} {wording('change_staged')}"
        )

    def _capped_change(self, files: Sequence[FileChange]) -> str:
        cap = HOST_GROUP_CAP if len(files) > 1 else HOST_FILE_CAP
        shown, listed, room = [], [], cap
        for file in files:
            # Rendering is the cost of planning, so what plainly cannot fit is not rendered.
            size = material.text_length(file)
            text = self._whole(file) if size < room else None
            if (text is None or len(text) > room) and size > cap // 4 and room > cap // 4 and file.old and file.edits:
                text = material.excerpt(file, material.changed_rows(file, everything=False))
            if text is None or len(text) > room or material.obstacle(file):
                listed.append(material.heading(file) if file.secret else file.path)
            else:
                shown.append(text)
                room -= len(text)
        if listed:
            shown.append(listing(self._how_to_open(cap), listed))
        return paragraphs(self._change_heading(files), *shown)

    def _how_to_open(self, cap: int) -> str:
        base, commit = self.change.scope.base, self.change.tree.commit
        sentences = [wording("files_to_open", cap=cap)]
        if commit:
            sentences.append(wording("files_to_open_commit", commit=commit[:12]))
        if base:
            revisions = f"{base[:12]} {commit[:12]}" if commit else base[:12]
            sentences.append(wording("files_to_open_diff", revisions=revisions))
        return " ".join(sentences)


def _role(edits: str) -> str:
    return wording("role", edits=wording(edits))
