"""A Jupyter notebook as the source of its cells."""

import msgspec


class _Cell(msgspec.Struct):
    cell_type: str
    source: list[str] | str


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def is_notebook(path: str) -> bool:
    return path[-6:].lower() == ".ipynb"


def cells_source(text: str) -> str:
    """Each cell under a `# %%` line, without its outputs. What is not a notebook after all is returned as it is."""
    try:
        cells = msgspec.json.decode(text, type=_Notebook).cells
    except (msgspec.DecodeError, RecursionError):
        return text
    parts = []
    for cell in cells:
        # The cells are not numbered, so that adding one does not edit all that follow.
        parts.append("# %%" if cell.cell_type == "code" else f"# %% [{cell.cell_type}]")
        parts.append("".join(cell.source).removesuffix("\n"))
    return "".join(f"{part}\n" for part in parts)
