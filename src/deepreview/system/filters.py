"""Git's clean filters. What a filter keeps out of the repository is kept out of the review too."""

import re
from functools import cached_property
from io import BytesIO

from msgspec.structs import replace

from deepreview.system.attributes import attributes_on_disk
from deepreview.system.blob import Blob, read_blob, read_from_disk
from deepreview.system.git import Repository
from deepreview.text.secrets import is_ciphertext

LFS = "lfs"
_LFS_POINTER = rb"version https://git-lfs\.github\.com/spec/v1\r?\n(ext-\S+ \S+\r?\n)*oid sha256:\S+\r?\nsize \d+\s*"
_ENCRYPTING_FILTER = r"(?i)crypt|sops|vault|gpg|pgp|openssl|cipher|strongbox|blackbox|\b(?:age|secrets?)\b"


def encrypts(filter_name: str) -> bool:
    """Whether a filter is named as git-crypt, transcrypt, sops and their like name theirs."""
    return bool(filter_name and re.search(_ENCRYPTING_FILTER, filter_name))


def is_lfs_pointer(blob: Blob | None) -> bool:
    return bool(blob and blob.data.startswith(b"version https://") and re.fullmatch(_LFS_POINTER, blob.data))


def lfs_pointer(blob: Blob) -> Blob:
    """What LFS would store. Its own filter is not run, since that copies the whole file into `.git`."""
    if is_lfs_pointer(blob) or blob.kind == "symlink" or not blob.size:
        return blob
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{blob.digest}\nsize {blob.size}\n"
    return read_blob(BytesIO(pointer.encode()), len(pointer), blob.executable)


class Filters:
    """The filters that are set up in a repository, and the files on disk that they apply to."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._seen: dict[tuple[str, str], Blob] = {}

    @cached_property
    def configured(self) -> set[str]:
        settings = self._repository.settings
        keys = [key for key, command in settings.items() if key.startswith("filter.") and command]
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}

    @cached_property
    def by_path(self) -> dict[str, str]:
        """The filter of each file that has one. LFS is left aside: most machines have it, and few files."""
        names = self.configured - {LFS}
        if not names:
            return {}
        untracked = self._repository.git("ls-files", "-z", "--others", "--exclude-standard").records()
        marked = attributes_on_disk(self._repository, [*self._index, *untracked], ["filter"])
        return {path: found["filter"] for path, found in marked.items() if found["filter"] in names}

    @cached_property
    def encrypted(self) -> frozenset[str]:
        """The files that are in the clear on disk, and encrypted in git."""
        return frozenset(filter(self.is_encrypted, self.by_path))

    def is_encrypted(self, path: str) -> bool:
        blob = read_from_disk(f"{self._repository.root}/{path}") if path in self.by_path else None
        return blob is not None and self.apply(path, blob).encrypted

    def apply(self, path: str, on_disk: Blob, entry: str | None = None) -> Blob:
        """A file as git would store it. One that it would encrypt stays as it is, and is marked.

        `entry` is its "<mode> <id>" if git has stored this very content, which spares running the filter.
        """
        if (path, on_disk.digest) not in self._seen:
            self._seen[path, on_disk.digest] = self._apply(path, on_disk, entry)
        return self._seen[path, on_disk.digest]

    def _apply(self, path: str, blob: Blob, entry: str | None) -> Blob:
        if blob.kind in ("symlink", "unreadable"):
            return blob
        if encrypts(self.by_path.get(path, "")):
            # A mark on a file that was committed in the clear must not hide it from the review.
            in_the_clear = path in self._index and self._repository.blobs([self._index[path]])[0].digest == blob.digest
            return blob if in_the_clear else replace(blob, encrypted=True)
        stored = self._repository.blobs([entry])[0] if entry else self._cleaned(path, blob)
        scrambled = is_ciphertext(stored.data) or (stored.kind == "binary" and blob.kind == "text")
        return replace(blob, encrypted=True) if scrambled else stored

    def _cleaned(self, path: str, blob: Blob) -> Blob:
        ours = f"{self._repository.common_folder}/objects"
        with self._repository.with_scratch("GIT_OBJECT_DIRECTORY", "", GIT_ALTERNATE_OBJECT_DIRECTORIES=ours) as spare:
            name = spare.git("-c", "core.safecrlf=false", "hash-object", "-w", "--", path).answer()
            if name is None:
                return Blob("unreadable", f"unfiltered:{blob.digest}")
            return spare.blobs([f"{'100755' if blob.executable else '100644'} {name}"])[0]

    @cached_property
    def _index(self) -> dict[str, str]:
        entries = {}
        for record in self._repository.git("ls-files", "--stage", "-z").records():
            description, _, path = record.partition("\t")
            entries[path] = description.rpartition(" ")[0]
        return entries
